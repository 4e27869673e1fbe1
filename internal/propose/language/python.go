package language

import (
	"cmp"
	"path"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
)

const venvPython = ".venv/bin/python"

var pythonManifests = []string{"pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "manage.py"}

// isPythonProject is false where Python only serves a project in another language, as with
// a requirements.txt for its docs.
func isPythonProject(dir source.Dir, _ []Recipe) bool {
	other := dir.FirstExisting("package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt")
	return other == "" || dir.FirstExisting("setup.py", "manage.py") != "" || len(pythonTestFiles(dir)) > 0
}

func readPython(dir source.Dir) (Recipe, error) {
	p, err := readPythonProject(dir)
	if err != nil {
		return Recipe{}, err
	}
	r := Recipe{
		Versions: p.versions(),
		Required: version.Range(p.requiredVersions()),
		// Tests start the project's scripts by name, and an agent types pytest.
		Env: map[string]string{"PATH": path.Join(layout.Worktree, dir.PathOf(".venv/bin")) + ":$PATH"},
	}
	if p.isPackage() && p.usesSetuptools() {
		r.GeneratedDirs = []string{"*.egg-info"}
	}
	test := p.testCommand()
	p.addInstall(&r, len(test) > 1 && test[1] == "pytest")
	p.addStaticFiles(&r)
	p.addNeeds(&r)
	if test == nil {
		r.Problems = append(r.Problems, "found no Python tests in "+dir.PathOf(".")+", so broken work would pass; add a command to checks.lane")
	} else {
		r.Checks = append(r.Checks, Check{"test", append([]string{venvPython}, test...)})
	}
	return r, nil
}

// versions returns the release that the project pins, or else those that it requires.
func (p *pythonProject) versions() version.Range {
	pin := pinnedVersion(p.dir, []string{".python-version", "runtime.txt"}, "python")
	return version.Range(cmp.Or(version.Truncate(cmp.Or(pin, p.pipfile.Requires.Version), 2), p.requiredVersions()))
}
