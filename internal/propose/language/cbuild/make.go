// Package cbuild reads projects that CMake or make builds.
package cbuild

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// The two kinds of project. Those in other languages have their files too, so these are read last.
var (
	CMake = language.Language{Name: "CMake", Manifests: []string{"CMakeLists.txt"}, Applies: isCMakeProject, Read: readCMake}
	Make  = language.Language{Name: "make", Manifests: slices.Concat(makefiles, []string{"configure.ac"}), Applies: isMakeProject, Read: readMake}
)

var makefiles = []string{"GNUmakefile", "makefile", "Makefile"}

// isLeftToC reports whether dir has C or C++ that none of the other projects compiles.
// Each compiles only what lies in its own directory, as a library's bindings do.
func isLeftToC(dir source.Dir, others []language.Recipe) bool {
	return dir.HasAny(func(file string) bool {
		compiles := func(r language.Recipe) bool {
			return slices.Contains(r.Packages, "gcc") && source.IsWithin(dir.PathOf(file), r.Dir)
		}
		return language.IsOwnC(file) && !slices.ContainsFunc(others, compiles)
	})
}

// isMakeProject tells a project that make builds from one whose Makefile only starts another language's tools.
func isMakeProject(dir source.Dir, others []language.Recipe) bool {
	isAllThereIs := len(others) == 0 && testTarget(dir) != ""
	return isAllThereIs || isLeftToC(dir, others)
}

// testTarget returns the target of the Makefile that runs the tests, or "".
func testTarget(dir source.Dir) string {
	text := dir.Text(dir.FirstExisting(makefiles...))
	for _, target := range []string{"test", "check", "tests"} {
		rule := lazyregexp.New(`(?m)^(?:[\w.-]+ +)*` + target + `(?: +[\w.-]+)* *:(?:[^=]|$)`)
		if rule.MatchString(text) {
			return target
		}
	}
	return ""
}

// readMake reads a project with a Makefile, or with the configure.ac that one is made from.
func readMake(dir source.Dir) (language.Recipe, error) {
	r := language.Recipe{Packages: []string{"make"}}
	hasC := dir.HasAny(language.IsOwnC)
	if hasC {
		r.Packages = lists.AppendNew(r.Packages, language.CompilerFor(dir)...)
	}
	makefile := dir.FirstExisting(makefiles...)
	if makefile == "" {
		r.Packages = lists.AppendNew(r.Packages, "autoconf", "automake", "libtool", "pkg-config")
		r.Packages = lists.AppendNew(r.Packages, language.LinkedPackages(dir.Text("configure.ac"))...)
		r.Checks = []language.Check{{Name: "test", Command: []string{"sh", "-c", "autoreconf --install && ./configure && make && make check"}}}
		return r, nil
	}
	text := dir.Text(makefile)
	r.Packages = lists.AppendNew(r.Packages, language.LinkedPackages(text)...)
	r.Packages = lists.AppendNew(r.Packages, language.ProgramPackages(text)...)
	r.Packages = lists.AppendNew(r.Packages, scriptPackages(dir, text)...)
	if hasC {
		r.Checks = []language.Check{{Name: "build", Command: []string{"make"}}}
	}
	if target := testTarget(dir); target != "" {
		r.Checks = append(r.Checks, language.Check{Name: "test", Command: []string{"make", target}})
		r.ReportDocker(dir.PathOf(makefile), commandsOf(text, target))
	} else {
		r.Problems = append(r.Problems, dir.PathOf(makefile)+" has no target test or check, so any work that compiles would pass")
	}
	return r, nil
}

// commandsOf returns the commands of a target's own rule in a Makefile.
func commandsOf(makefile, target string) string {
	return language.FirstMatch(lazyregexp.New(`(?m)^`+target+` *:.*((?:\n\t.*)*)`), makefile)
}

// scriptPackages returns the packages of the programs that the test scripts named in a build file run.
func scriptPackages(dir source.Dir, buildFile string) (packages []string) {
	isNamed := func(file string) bool {
		return path.Ext(file) == ".sh" && strings.Contains(file, "test") && strings.Contains(buildFile, path.Base(file))
	}
	for _, script := range dir.Files(isNamed) {
		packages = lists.AppendNew(packages, language.ProgramPackages(dir.Text(script))...)
	}
	return packages
}
