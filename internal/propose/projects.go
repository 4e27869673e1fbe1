package propose

import (
	"path"
	"slices"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"
)

// A project is one directory with a manifest, and what it needs.
type project struct {
	dir      source.Dir
	manifest string // its path from the repository's root
	recipe   language.Recipe
}

// A stack is all of a repository's projects in one language.
type stack struct {
	language language.Language
	projects []project
}

// findStacks reads the repository's projects. For each language it takes those of the first root that has any.
func findStacks(roots []source.Dir) (stacks []*stack, err error) {
	var earlier []language.Recipe
	for _, lang := range language.All {
		s := &stack{language: lang}
		for _, root := range roots {
			for _, dir := range topProjects(root, lang.Manifests) {
				if lang.Applies != nil && !lang.Applies(dir, earlier) {
					continue
				}
				if err := s.read(dir); err != nil {
					return nil, err
				}
			}
			if len(s.projects) > 0 {
				stacks = append(stacks, s)
				break
			}
		}
		for _, p := range s.projects {
			earlier = append(earlier, p.recipe)
		}
	}
	return stacks, nil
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

// read adds the project in dir to s, and then those that are nested in it.
func (s *stack) read(dir source.Dir) error {
	manifest := dir.FirstExisting(s.language.Manifests...)
	isKnown := slices.ContainsFunc(s.projects, func(p project) bool { return p.dir == dir })
	if manifest == "" || isKnown {
		return nil
	}
	recipe, err := s.language.Read(dir)
	if err != nil {
		return err
	}
	s.projects = append(s.projects, project{dir, dir.PathOf(manifest), recipe})
	for _, nested := range recipe.Nested {
		if err := s.read(dir.Sub(nested)); err != nil {
			return err
		}
	}
	return nil
}

// ranges returns the versions of the language that each project accepts.
func (s *stack) ranges() (ranges []version.Range) {
	for _, p := range s.projects {
		ranges = append(ranges, p.recipe.Versions)
	}
	return ranges
}
