package cbuild

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	cmakeComment = lazyregexp.New(`(?m)^\s*#.*$`)
	cmakeProject = lazyregexp.New(`(?im)^\s*project\s*\(\s*"?([\w.-]+)`)
	cmakeTest    = lazyregexp.New(`(?i)\b(add_test|gtest_discover_tests|gtest_add_tests|catch_discover_tests|doctest_discover_tests)\s*\(`)
	// cmakeDownload matches what FetchContent and ExternalProject get.
	cmakeDownload = lazyregexp.New(`\b(GIT_REPOSITORY|URL)\s+"?(https://[^\s")$]+)`)
)

// cmakeText returns the project's own CMake files and those of its tests as one text, without comments.
func cmakeText(dir source.Dir) string {
	var all strings.Builder
	for _, file := range dir.Files(func(file string) bool { return path.Base(file) == "CMakeLists.txt" || path.Ext(file) == ".cmake" }) {
		below := path.Dir(file)
		if source.IsOwn(below) || strings.HasPrefix(strings.ToLower(below), "test") {
			all.WriteString(dir.Text(file) + "\n")
		}
	}
	return cmakeComment.ReplaceAllString(all.String(), "")
}

// isCMakeProject leaves a project to make if only its Makefile runs tests.
func isCMakeProject(dir source.Dir, others []language.Recipe) bool {
	return isLeftToC(dir, others) && (testTarget(dir) == "" || cmakeTest.MatchString(cmakeText(dir)))
}

func readCMake(dir source.Dir) (language.Recipe, error) {
	text := cmakeText(dir)
	// CMake looks for a C++ compiler unless the project lists its languages.
	r := language.Recipe{Packages: lists.AppendNew(language.CXXCompiler, "cmake", "make")}
	// A test of how the project is installed asks for the project itself.
	itself := language.LinkedPackages("-l" + language.FirstMatch(cmakeProject, dir.Text("CMakeLists.txt")))
	libraries := slices.DeleteFunc(language.LinkedPackages(text), func(name string) bool { return slices.Contains(itself, name) })
	r.Packages = lists.AppendNew(r.Packages, slices.Concat(libraries, scriptPackages(dir, text))...)
	for _, m := range cmakeDownload.FindAllStringSubmatch(text, -1) {
		if m[1] == "URL" {
			r.Domains = lists.AppendNew(r.Domains, registry.DownloadEntries(m[2])...)
		} else {
			r.Domains = lists.AppendNew(r.Domains, registry.GitFetchEntries(m[2])...)
		}
	}

	buildDir := "build"
	if dir.Has(buildDir) || len(dir.Find(buildDir+"/*")) > 0 {
		buildDir = "cmake-build"
	}
	// Create it during setup, so that it is ignored before an agent builds in it.
	if !dir.Ignores(buildDir) {
		r.Setup = [][]string{{"mkdir", "-p", buildDir}}
		r.GeneratedDirs = []string{buildDir}
	}
	configure := []string{"cmake", "-S", ".", "-B", buildDir}
	for _, option := range testOptions(text) {
		configure = append(configure, "-D"+option+"=ON")
	}
	r.Checks = []language.Check{{Name: "build", Command: []string{"sh", "-c", strings.Join(configure, " ") + " && cmake --build " + buildDir + ` --parallel "$(nproc)"`}}}
	if cmakeTest.MatchString(text) {
		r.Checks = append(r.Checks, language.Check{Name: "test", Command: []string{"ctest", "--test-dir", buildDir, "--output-on-failure", "--no-tests=error"}})
	} else {
		r.Problems = append(r.Problems, dir.PathOf("CMakeLists.txt")+" adds no test, so any work that compiles would pass")
	}
	return r, nil
}
