package language

import (
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lists"

	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

const venvPython = ".venv/bin/python"

var (
	testFile = regexp.MustCompile(`^(test_.*|.*_test|tests?)\.py$`)
	// testGroups are the extras and dependency groups that tests usually need.
	testGroups = []string{"dev", "test", "testing", "tests"}
)

type pyproject struct {
	BuildSystem map[string]any `toml:"build-system"`
	Project     struct {
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Extras         map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"`
}

func readPython(dir source.Dir) (Recipe, error) {
	var manifest pyproject
	if err := dir.Decode("pyproject.toml", toml.Unmarshal, &manifest); err != nil {
		return Recipe{}, err
	}
	r := Recipe{
		Versions:      version.Range(cmp.Or(version.Truncate(dir.Text(".python-version"), 2), manifest.Project.RequiresPython)),
		Setup:         [][]string{{"python3", "-m", "venv", ".venv"}},
		GeneratedDirs: []string{".venv"},
	}
	packages := manifest.pipArguments(dir)
	if slices.Contains(packages, "-e") {
		r.GeneratedDirs = append(r.GeneratedDirs, "*.egg-info")
	}
	if test := pythonTestCommand(dir); test == nil {
		r.Notes = append(r.Notes, "found no Python tests in "+dir.PathOf(".")+", so no check runs any")
	} else {
		if test[0] == "pytest" {
			packages = lists.AppendNew(packages, "pytest")
		}
		r.Checks = []Check{{"test", append([]string{venvPython, "-m"}, test...)}}
	}
	if len(packages) > 0 {
		r.Setup = append(r.Setup, append([]string{venvPython, "-m", "pip", "install"}, packages...))
	}
	if lock := dir.FirstExisting("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"); lock != "" {
		r.Notes = append(r.Notes, "setup uses pip, which does not follow "+dir.PathOf(lock))
	}
	return r, nil
}

// pipArguments returns the arguments for `pip install` that install what the project and its tests need.
func (m pyproject) pipArguments(dir source.Dir) (args []string) {
	for _, file := range []string{"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt", "test-requirements.txt"} {
		if dir.Has(file) {
			args = append(args, "-r", file)
		}
	}
	extras := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Project.Extras)), func(name string) bool { return !slices.Contains(testGroups, name) })
	var packages []string
	switch {
	case m.BuildSystem == nil && !dir.Has("setup.py"):
		// The project is an application, which may not build as a package. Install only its dependencies.
		packages = m.Project.Dependencies
		for _, extra := range extras {
			packages = append(packages, m.Project.Extras[extra]...)
		}
	case len(extras) > 0:
		args = append(args, "-e", ".["+strings.Join(extras, ",")+"]")
	default:
		args = append(args, "-e", ".")
	}
	for _, group := range testGroups {
		for _, entry := range m.Groups[group] {
			if requirement, ok := entry.(string); ok {
				packages = append(packages, requirement)
			}
		}
	}
	packages = slices.DeleteFunc(packages, func(s string) bool { return strings.HasPrefix(s, "-") }) // pip would take these for options
	return lists.AppendNew(args, packages...)
}

// pythonTestCommand returns the arguments for `python -m` that run the tests, or nil if
// there are no tests. It chooses pytest, unless the project never mentions pytest and
// unittest can discover every test.
func pythonTestCommand(dir source.Dir) []string {
	tests := dir.Files(func(file string) bool { return testFile.MatchString(path.Base(file)) && file[0] != '.' })
	if len(tests) == 0 {
		return nil
	}
	configFiles := dir.Files(func(file string) bool {
		return slices.Contains([]string{"pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini"}, file) ||
			strings.Contains(file, "requirements") && path.Ext(file) == ".txt"
	})
	startDir := path.Dir(tests[0])
	needsPytest := func(file string) bool {
		return path.Dir(file) != startDir || !strings.HasPrefix(path.Base(file), "test") || !strings.Contains(dir.Text(file), "unittest")
	}
	mentionsPytest := func(file string) bool { return strings.Contains(dir.Text(file), "pytest") }
	switch {
	case slices.ContainsFunc(tests, needsPytest) || slices.ContainsFunc(slices.Concat(configFiles, tests), mentionsPytest):
		return []string{"pytest"}
	case startDir == "." || !strings.Contains(startDir, "/") && dir.Has(startDir+"/__init__.py"):
		return []string{"unittest", "discover"}
	}
	return []string{"unittest", "discover", "--start-directory=" + startDir}
}
