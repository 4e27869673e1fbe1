package language

import (
	"path"
	"regexp"
	"slices"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lists"
)

var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

// buildPrograms gives the packages of the programs that builds and tests often run.
var buildPrograms = map[string]string{
	"make": "make", "cmake": "cmake", "clang": "clang", "bison": "bison", "flex": "flex",
	"python3": "python3", "perl": "perl", "bats": "bats", "shellcheck": "shellcheck", "valgrind": "valgrind",
}

func isCXXSource(file string) bool {
	return slices.Contains([]string{".cc", ".cpp", ".cxx", ".hpp"}, path.Ext(file))
}

// hasCSources reports whether the project itself has C or C++.
func hasCSources(dir source.Dir) bool {
	isOwnC := func(file string) bool {
		return source.IsOwn(path.Dir(file)) && (isCXXSource(file) || path.Ext(file) == ".c" || path.Ext(file) == ".h")
	}
	return len(dir.Files(isOwnC)) > 0
}

// isLeftToC reports whether dir has C or C++ that none of the other projects compiles.
func isLeftToC(dir source.Dir, others []Recipe) bool {
	compiles := func(r Recipe) bool { return slices.Contains(r.Packages, "gcc") }
	return hasCSources(dir) && !slices.ContainsFunc(others, compiles)
}

// isMakeProject tells a project that make builds from one whose Makefile only starts another language's tools.
func isMakeProject(dir source.Dir, others []Recipe) bool {
	isAllThereIs := len(others) == 0 && testTarget(dir) != ""
	return isAllThereIs || isLeftToC(dir, others)
}

// testTarget returns the target of the Makefile that runs the tests, or "".
func testTarget(dir source.Dir) string {
	text := dir.Text(dir.FirstExisting(makefiles...))
	for _, target := range []string{"test", "check", "tests"} {
		rule := regexp.MustCompile(`(?m)^(?:[\w.-]+ +)*` + target + `(?: +[\w.-]+)* *:(?:[^=]|$)`)
		if rule.MatchString(text) {
			return target
		}
	}
	return ""
}

// readMake reads a project with a Makefile, or with the configure.ac that one is made from.
func readMake(dir source.Dir) (Recipe, error) {
	r := Recipe{Packages: []string{"make"}}
	hasC := hasCSources(dir)
	if hasC {
		r.Packages = lists.AppendNew(r.Packages, compilerFor(dir)...)
	}
	makefile := dir.FirstExisting(makefiles...)
	if makefile == "" {
		r.Packages = lists.AppendNew(r.Packages, "autoconf", "automake", "libtool", "pkg-config")
		r.Packages = lists.AppendNew(r.Packages, linkedPackages(dir.Text("configure.ac"))...)
		r.Checks = []Check{{"test", []string{"sh", "-c", "autoreconf --install && ./configure && make && make check"}}}
		return r, nil
	}
	text := dir.Text(makefile)
	r.Packages = lists.AppendNew(r.Packages, linkedPackages(text)...)
	r.Packages = lists.AppendNew(r.Packages, programPackages(text)...)
	if hasC {
		r.Checks = []Check{{"build", []string{"make"}}}
	}
	if target := testTarget(dir); target != "" {
		r.Checks = append(r.Checks, Check{"test", []string{"make", target}})
	} else {
		r.Problems = append(r.Problems, dir.PathOf(makefile)+" has no target test or check, so any work that compiles would pass")
	}
	return r, nil
}

func compilerFor(dir source.Dir) []string {
	if len(dir.Files(isCXXSource)) > 0 {
		return CXXCompiler
	}
	return CCompiler
}

// commandWord matches the first word of a command in a script or a Makefile.
var commandWord = regexp.MustCompile(`(?m)(?:^|[;&|=(])\s*@?(\w+)(?:\s|$)`)

// programPackages returns the packages of the buildPrograms that script runs.
func programPackages(script string) (packages []string) {
	for _, m := range commandWord.FindAllStringSubmatch(script, -1) {
		if found := buildPrograms[m[1]]; found != "" {
			packages = lists.AppendNew(packages, found)
		}
	}
	return packages
}
