package propose

import (
	"path"
	"slices"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/language/cbuild"
	"github.com/laneward/laneward/internal/propose/language/golang"
	"github.com/laneward/laneward/internal/propose/language/java"
	"github.com/laneward/laneward/internal/propose/language/node"
	"github.com/laneward/laneward/internal/propose/language/python"
	"github.com/laneward/laneward/internal/propose/language/rust"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
)

// languages are read in this order. A lane has only one image: if several need their own, the earliest gets it.
var languages = []language.Language{node.Language, python.Language, golang.Language, rust.Language, java.Language, cbuild.CMake, cbuild.Make}

// A project is one directory with a manifest, and what it needs.
type project struct {
	dir      source.Dir
	manifest string // its path from the repository's root
	recipe   language.Recipe
}

// A group is all of a repository's projects in one language.
type group struct {
	language language.Language
	projects []project
}

// chooseGroups returns the projects of the first root that has any. A project that only a later root
// has is not committed, and gets a note: its commands would fail in every lane.
func (p *Proposal) chooseGroups(roots []source.Dir, hasUnknown bool) ([]*group, error) {
	groups, err := findGroups(roots[0], hasUnknown)
	if err != nil || len(roots) == 1 {
		return groups, err
	}
	inCheckout, err := findGroups(roots[1], hasUnknown)
	if len(groups) == 0 && !hasUnknown {
		return inCheckout, err
	}
	for _, project := range projectsOf(inCheckout) {
		if !roots[0].Has(project.manifest) {
			p.note("left out %s, which is not committed", project.manifest)
		}
	}
	return groups, nil
}

// findGroups reads the projects under root. hasUnknown says that there are others, of a kind that init does not know.
func findGroups(root source.Dir, hasUnknown bool) (groups []*group, err error) {
	var earlier []language.Recipe
	if hasUnknown {
		earlier = []language.Recipe{{}}
	}
	for _, lang := range languages {
		g := &group{language: lang}
		for _, dir := range topProjects(root, lang.Manifests) {
			if lang.Applies != nil && !lang.Applies(dir, earlier) {
				continue
			}
			if err := g.read(dir); err != nil {
				return nil, err
			}
		}
		if len(g.projects) == 0 {
			continue
		}
		if first := &g.projects[0]; lang.HasTests != nil && len(first.recipe.Checks) > 0 && !lang.HasTests(root) {
			first.recipe.Problems = append(first.recipe.Problems, "found no tests for "+first.manifest+", so any work that compiles would pass")
		}
		groups = append(groups, g)
		for _, p := range g.projects {
			earlier = append(earlier, p.recipe)
		}
	}
	return groups, nil
}

// topProjects returns the root, if it has one of the manifests. Otherwise it returns
// the directories up to two levels down that have one, and lie in no other such directory.
func topProjects(root source.Dir, manifests []string) (dirs []source.Dir) {
	if root.FirstExisting(manifests...) != "" {
		return []source.Dir{root}
	}
	found := root.ProjectDirs(2, manifests...)
	for _, dir := range found {
		if !slices.Contains(found, path.Dir(dir)) {
			dirs = append(dirs, root.Sub(dir))
		}
	}
	return dirs
}

// read adds the project in dir to g, and then those that are nested in it.
func (g *group) read(dir source.Dir) error {
	manifest := dir.FirstExisting(g.language.Manifests...)
	isKnown := slices.ContainsFunc(g.projects, func(p project) bool { return p.dir == dir })
	if manifest == "" || isKnown {
		return nil
	}
	recipe, err := g.language.Read(dir)
	if err != nil && dir.Path() == "." {
		return err
	}
	if err != nil { // it may be a template, or broken on purpose
		recipe = language.Recipe{Problems: []string{"no check covers a project that cannot be read: " + err.Error()}}
	}
	recipe.Dir = dir.Path()
	g.projects = append(g.projects, project{dir, dir.PathOf(manifest), recipe})
	for _, nested := range recipe.Nested {
		if err := g.read(dir.Sub(nested)); err != nil {
			return err
		}
	}
	return nil
}

// ranges returns the versions of the language that each project accepts.
func (g *group) ranges() (ranges []version.Range) {
	for _, p := range g.projects {
		ranges = append(ranges, p.recipe.Versions)
	}
	return ranges
}

func projectsOf(groups []*group) (projects []project) {
	for _, g := range groups {
		projects = append(projects, g.projects...)
	}
	return projects
}
