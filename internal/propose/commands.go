package propose

import (
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/util/lists"
)

// addProjects adds what the projects in s need. To keep the names of checks
// unique, it adds the directory, and the language if there are several.
func (p *Proposal) addProjects(s *stack, severalLanguages bool) {
	settings := &p.Project
	settings.AllowedDomains = lists.AppendNew(settings.AllowedDomains, s.language.Presets...)
	for _, project := range s.projects {
		r, dir := project.recipe, project.dir.Path()
		settings.AllowedDomains = lists.AppendNew(settings.AllowedDomains, r.Domains...)
		settings.Image.Packages = lists.AppendNew(settings.Image.Packages, r.Packages...)
		p.setEnv(r.Env)
		for _, argv := range r.Setup {
			settings.Setup = append(settings.Setup, runIn(dir, argv))
		}
		if r.Migrate != nil && settings.Database.Migrate == nil {
			settings.Database.Migrate = runIn(dir, r.Migrate)
		}
		for _, check := range r.Checks {
			if severalLanguages {
				check.Name = strings.ToLower(s.language.Name) + "-" + check.Name
			}
			if dir != "." {
				check.Name += "-" + dir
			}
			settings.Checks.Lane = append(settings.Checks.Lane, language.Check{Name: check.Name, Command: runIn(dir, check.Command)})
		}
		p.Notes = lists.AppendNew(p.Notes, r.Notes...)
		p.Problems = lists.AppendNew(p.Problems, r.Problems...)
	}
}

// setEnv adds variables to env.set. A PATH goes around the one that is there already.
func (p *Proposal) setEnv(variables map[string]string) {
	if len(variables) == 0 {
		return
	}
	set := p.Project.Env.Set
	merged := map[string]string{}
	maps.Copy(merged, set)
	maps.Copy(merged, variables)
	if set["PATH"] != "" && variables["PATH"] != "" && set["PATH"] != variables["PATH"] {
		merged["PATH"] = strings.Replace(variables["PATH"], "$PATH", set["PATH"], 1)
	}
	p.Project.Env.Set = merged
}

// runIn returns a command that runs argv in dir. It uses a shell, because BusyBox's env has no --chdir.
func runIn(dir string, argv []string) []string {
	if dir == "." {
		return argv
	}
	return append([]string{"sh", "-c", `cd "./$0" && exec "$@"`, dir}, argv...)
}

// ignoreGenerated adds a setup command for the directories that the projects' tools create and git does not ignore.
func (p *Proposal) ignoreGenerated(stacks []*stack) {
	var names []string
	for _, s := range stacks {
		for _, project := range s.projects {
			unignored := slices.DeleteFunc(slices.Clone(project.recipe.GeneratedDirs), project.dir.Ignores)
			names = lists.AppendNew(names, unignored...)
		}
	}
	if len(names) > 0 {
		p.Project.Setup = append(p.Project.Setup, ignoreCommand(names))
		p.note("add %s to .gitignore, and the last setup command can go", strings.Join(names, ", "))
	}
}

// ignoreCommand returns a setup command that puts a .gitignore with "*" into each
// untracked directory that has one of the names. A lane's verdict honours such a file at
// once, whereas a new line in the repository's .gitignore counts only once it is committed.
func ignoreCommand(names []string) []string {
	pattern := strings.NewReplacer(".", "[.]", "*", "[^/]*").Replace(strings.Join(names, "|"))
	return []string{"sh", "-c", "git ls-files -o --directory --exclude-standard | grep -E '(^|/)(" + pattern + `)/$' | while read -r d; do echo '*' >"$d.gitignore"; done`}
}
