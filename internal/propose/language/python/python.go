// Package python reads projects for pip, uv, Poetry and Pipenv.
package python

import (
	"cmp"
	"path"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
)

// Language is Python.
var Language = language.Language{
	Name: "Python", Manifests: manifests, Toolchain: &toolchain.Python, Presets: []string{"@pip"},
	Applies: isProject, Read: read,
}

const venvPython = ".venv/bin/python"

var manifests = []string{"pyproject.toml", "requirements.txt", "setup.py", "Pipfile", "manage.py"}

// isProject is false where Python only serves a project in another language, as with
// a requirements.txt for its docs.
func isProject(dir source.Dir, _ []language.Recipe) bool {
	other := dir.FirstExisting("package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts", "CMakeLists.txt")
	return other == "" || dir.FirstExisting("setup.py", "manage.py") != "" || len(testFiles(dir)) > 0
}

func read(dir source.Dir) (language.Recipe, error) {
	p, err := readProject(dir)
	if err != nil {
		return language.Recipe{}, err
	}
	r := language.Recipe{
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
	testedMembers := p.addMembers(&r)
	switch {
	case testedMembers:
	case test == nil:
		r.Problems = append(r.Problems, "found no Python tests in "+dir.PathOf(".")+", so broken work would pass; add a command to checks.lane")
	default:
		r.Checks = append(r.Checks, language.Check{Name: "test", Command: append([]string{venvPython}, test...)})
	}
	return r, nil
}

// versions returns the release that the project pins, or else those that it requires.
func (p *project) versions() version.Range {
	pin := language.PinnedVersion(p.dir, []string{".python-version", "runtime.txt"}, "python")
	return version.Range(cmp.Or(version.Truncate(cmp.Or(pin, p.pipfile.Requires.Version), 2), p.requiredVersions()))
}
