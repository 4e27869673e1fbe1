package python

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	testFile = lazyregexp.New(`^(test_.*|.*_tests?|tests?)\.py$`)
	// pytestFile matches the names that pytest collects unless it is told otherwise.
	pytestFile = lazyregexp.New(`(^|/)(test_[^/]*|[^/]*_test)\.py$`)
)

// isExampleFile reports whether file lies in a top directory such as examples or vendor, whose tests are not the project's.
func isExampleFile(file string) bool {
	top, _, isNested := strings.Cut(file, "/")
	return isNested && !source.IsOwn(top) && !slices.Contains(testGroups, strings.ToLower(top))
}

func testFiles(dir source.Dir) []string {
	return dir.Files(func(file string) bool { return testFile.MatchString(path.Base(file)) && !isExampleFile(file) })
}

// testCommand returns the arguments for python that run the tests, or nil if there are none.
func (p *project) testCommand() []string {
	tests := testFiles(p.dir)
	dependencies := p.dependencies()
	manage := p.manageScript()
	switch {
	case len(tests) == 0:
		return nil
	case slices.Contains(dependencies, "pytest-django"):
		return p.pytestCommand(tests)
	case manage == "manage.py":
		return []string{manage, "test", "--noinput"}
	case manage != "":
		return []string{manage, "test", "--noinput", path.Dir(manage)}
	case p.dir.Has("runtests.py") && !slices.Contains(dependencies, "pytest"):
		return []string{"runtests.py"}
	case p.dir.Has("tests/settings.py") && strings.Contains(p.dir.Text("tests/settings.py"), "INSTALLED_APPS"):
		return []string{"-m", "django", "test", "--noinput", "--settings=tests.settings"}
	case slices.Contains(dependencies, "pytest") || strings.Contains(p.testSettings(), "pytest") || !p.unittestFindsAll(tests):
		return p.pytestCommand(tests)
	}
	// unittest imports the tests by their package's name only if it starts above the package.
	start := path.Dir(tests[0])
	top := start
	for top != "." && p.dir.Has(top+"/__init__.py") {
		top = path.Dir(top)
	}
	if top == "." {
		return []string{"-m", "unittest", "discover"}
	}
	return []string{"-m", "unittest", "discover", "--start-directory=" + top}
}

// manageScript returns the path of Django's manage.py, at most one level down, or "".
func (p *project) manageScript() string {
	for _, file := range slices.Concat(p.dir.Find("manage.py"), p.dir.Find("*/manage.py")) {
		if source.IsOwn(path.Dir(file)) && file[0] != '-' && strings.Contains(p.dir.Text(file), "django") {
			return file
		}
	}
	return ""
}

// testSettings returns the text of the files that can configure pytest.
func (p *project) testSettings() string {
	return p.dir.Text("pyproject.toml") + p.setupCfg + p.dir.Text("tox.ini") + p.dir.Text("pytest.ini") + p.dir.Text("pytest.toml")
}

// unittestFindsAll reports whether the tests are unittest's, and lie in one directory under names that it discovers.
func (p *project) unittestFindsAll(tests []string) bool {
	return !slices.ContainsFunc(tests, func(file string) bool {
		text := p.dir.Text(file)
		isDiscovered := path.Dir(file) == path.Dir(tests[0]) && strings.HasPrefix(path.Base(file), "test")
		return !isDiscovered || !strings.Contains(text, "unittest") || strings.Contains(text, "pytest") || strings.Contains(text, "\ndef test")
	})
}

// pytestCommand leaves the choice of files to the project's settings, if they make one.
func (p *project) pytestCommand(tests []string) []string {
	command := []string{"-m", "pytest"}
	settings := p.testSettings()
	if strings.Contains(settings, "testpaths") {
		return command
	}
	if !strings.Contains(settings, "python_files") && !slices.ContainsFunc(tests, pytestFile.MatchString) {
		command = append(command, "--override-ini=python_files=test*.py *_test*.py")
	}
	for _, file := range p.dir.Files(pytestFile.MatchString) {
		if top, _, _ := strings.Cut(file, "/"); isExampleFile(file) && top[0] != '.' {
			command = lists.AppendNew(command, "--ignore="+top)
		}
	}
	return command
}
