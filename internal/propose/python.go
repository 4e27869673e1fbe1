package propose

import (
	"cmp"
	"context"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/laneward/laneward/internal/guest/layout"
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

func readPython(dir directory) (recipe, error) {
	var manifest pyproject
	if err := dir.decode("pyproject.toml", toml.Unmarshal, &manifest); err != nil {
		return recipe{}, err
	}
	r := recipe{
		versions:      versionRange(cmp.Or(truncateVersion(dir.textOrEmpty(".python-version"), 2), manifest.Project.RequiresPython)),
		setup:         [][]string{{"python3", "-m", "venv", ".venv"}},
		generatedDirs: []string{".venv"},
	}
	packages := manifest.pipArguments(dir)
	if slices.Contains(packages, "-e") {
		r.generatedDirs = append(r.generatedDirs, "*.egg-info")
	}
	if test := pythonTestCommand(dir); test == nil {
		r.notes = append(r.notes, "found no Python tests in "+dir.pathOf(".")+", so no check runs any")
	} else {
		if test[0] == "pytest" {
			packages = appendNew(packages, "pytest")
		}
		r.checks = []Check{{"test", append([]string{venvPython, "-m"}, test...)}}
	}
	if len(packages) > 0 {
		r.setup = append(r.setup, append([]string{venvPython, "-m", "pip", "install"}, packages...))
	}
	if lock := dir.firstExisting("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock"); lock != "" {
		r.notes = append(r.notes, "setup uses pip, which does not follow "+dir.pathOf(lock))
	}
	return r, nil
}

// pipArguments returns the arguments for `pip install` that install what the project and its tests need.
func (m pyproject) pipArguments(dir directory) (args []string) {
	for _, file := range []string{"requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt", "requirements-test.txt", "test-requirements.txt"} {
		if dir.has(file) {
			args = append(args, "-r", file)
		}
	}
	extras := slices.DeleteFunc(slices.Sorted(maps.Keys(m.Project.Extras)), func(name string) bool { return !slices.Contains(testGroups, name) })
	var packages []string
	switch {
	case m.BuildSystem == nil && !dir.has("setup.py"):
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
	return appendNew(args, packages...)
}

// pythonTestCommand returns the arguments for `python -m` that run the tests, or nil if
// there are no tests. It chooses pytest, unless the project never mentions pytest and
// unittest can discover every test.
func pythonTestCommand(dir directory) []string {
	tests := dir.find(func(file string) bool { return testFile.MatchString(path.Base(file)) && file[0] != '.' })
	if len(tests) == 0 {
		return nil
	}
	configFiles := dir.find(func(file string) bool {
		return slices.Contains([]string{"pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "pytest.ini"}, file) ||
			strings.Contains(file, "requirements") && path.Ext(file) == ".txt"
	})
	startDir := path.Dir(tests[0])
	needsPytest := func(file string) bool {
		return path.Dir(file) != startDir || !strings.HasPrefix(path.Base(file), "test") || !strings.Contains(dir.textOrEmpty(file), "unittest")
	}
	mentionsPytest := func(file string) bool { return strings.Contains(dir.textOrEmpty(file), "pytest") }
	switch {
	case slices.ContainsFunc(tests, needsPytest) || slices.ContainsFunc(slices.Concat(configFiles, tests), mentionsPytest):
		return []string{"pytest"}
	case startDir == "." || !strings.Contains(startDir, "/") && dir.has(startDir+"/__init__.py"):
		return []string{"unittest", "discover"}
	}
	return []string{"unittest", "discover", "--start-directory=" + startDir}
}

// python finds the real interpreter behind the host's python3, which may be in a virtual
// environment or be a version manager's shim. It mounts only bin and lib, because
// configuration files may lie at the top of the prefix.
func (h Host) python(ctx context.Context) (toolchain, error) {
	answer, err := h.queryLines(ctx, 2, "python3", "-I", "-c", "import sys, ensurepip; print(sys.version.split()[0]); print(sys.base_prefix)")
	if err != nil {
		return toolchain{}, err
	}
	t := toolchain{version: truncateVersion(answer[0], 3)}
	prefix := answer[1]
	if checkDedicated(prefix) != nil || !contains(prefix, "bin/python3") {
		return t, notDedicatedError(prefix)
	}
	lib := filepath.Join(prefix, "lib")
	mountedLibraries, err := checkLibraries(filepath.Join(prefix, "bin/python3"), lib)
	if err != nil {
		return t, err
	}
	if len(mountedLibraries) > 0 {
		// The interpreter may look for libpython at its path on the host, as pyenv's does.
		t.env = []string{"LD_LIBRARY_PATH=" + layout.Toolchains + "/python/lib"}
	}
	return h.addMounts(t, filepath.Join(prefix, "bin"), "python/bin", lib, "python/lib")
}
