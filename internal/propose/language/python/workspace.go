package python

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lists"
)

// members returns the directories of the members of the project's uv workspace.
func (p *project) members() (dirs []string) {
	workspace := p.Tool.UV.Workspace
	if workspace == nil || !p.dir.Has("uv.lock") {
		return nil
	}
	for _, manifest := range p.dir.Files(func(file string) bool { return strings.HasSuffix(file, "/pyproject.toml") }) {
		dir := path.Dir(manifest)
		matches := func(pattern string) bool { return doublestar.MatchUnvalidated(path.Clean(pattern), dir) }
		if slices.ContainsFunc(workspace.Members, matches) && !slices.ContainsFunc(workspace.Exclude, matches) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// addMembers adds what the members of a workspace need, since one .venv holds them all. If they have all the
// tests, and the root does not set up pytest, it gives each a check in its own directory and reports true.
func (p *project) addMembers(r *language.Recipe) (hasChecks bool) {
	members := p.members()
	isOfRoot := func(file string) bool { return !source.IsWithin(file, members...) }
	testsAtRoot := strings.Contains(p.testSettings(), "[tool.pytest") || p.dir.Has("pytest.ini") || slices.ContainsFunc(testFiles(p.dir), isOfRoot)
	python := path.Join(layout.Worktree, p.dir.PathOf(venvPython))
	for _, dir := range members {
		member, err := readProject(p.dir.Sub(dir))
		if err != nil {
			continue // uv reports it
		}
		required := version.Range(member.requiredVersions())
		r.Versions, r.Required = r.Versions.And(required), r.Required.And(required)

		var needs language.Recipe
		member.addNeeds(&needs)
		r.Packages = lists.AppendNew(r.Packages, needs.Packages...)
		r.Servers = lists.AppendNew(r.Servers, needs.Servers...)
		r.Problems = append(r.Problems, needs.Problems...)
		if r.Migrate == nil && needs.Migrate != nil {
			r.Migrate = language.RunIn(dir, slices.Concat([]string{python}, needs.Migrate[1:]))
		}
		if test := member.testCommand(); test != nil && !testsAtRoot {
			r.Checks = append(r.Checks, language.Check{Name: "test-" + dir, Command: language.RunIn(dir, slices.Concat([]string{python}, test))})
			hasChecks = true
		}
	}
	return hasChecks
}
