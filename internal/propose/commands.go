package propose

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/lists"
)

// addProjects adds what the projects in g need, besides their preparation. To keep the names of checks
// unique, it adds the directory, and the language if there are several.
func (p *Proposal) addProjects(g *group, severalLanguages bool) {
	settings := &p.Project
	settings.AllowedDomains = lists.AppendNew(settings.AllowedDomains, g.language.Presets...)
	for _, project := range g.projects {
		r, dir := project.recipe, project.dir.Path()
		settings.AllowedDomains = lists.AppendNew(settings.AllowedDomains, r.Domains...)
		settings.Image.Packages = lists.AppendNew(settings.Image.Packages, r.Packages...)
		p.setEnv(r.Env)
		for _, check := range r.Checks {
			if severalLanguages {
				check.Name = strings.ToLower(g.language.Name) + "-" + check.Name
			}
			if dir != "." {
				check.Name += "-" + dir
			}
			settings.Checks.Lane = append(settings.Checks.Lane, language.Check{Name: p.freeCheckName(check.Name), Command: language.RunIn(dir, check.Command)})
		}
		p.Notes = lists.AppendNew(p.Notes, r.Notes...)
		p.Problems = lists.AppendNew(p.Problems, r.Problems...)
	}
}

// freeCheckName shortens name to what the settings take, and numbers it if a check has it already.
func (p *Proposal) freeCheckName(name string) string {
	short := strings.TrimSpace(fmt.Sprintf("%.90s", name))
	name = short
	isTaken := func(check language.Check) bool { return check.Name == name }
	for n := 2; slices.ContainsFunc(p.Project.Checks.Lane, isTaken); n++ {
		name = fmt.Sprintf("%s-%d", short, n)
	}
	return name
}

// setEnv adds variables to env.set. A PATH goes around the one that is there already.
func (p *Proposal) setEnv(variables map[string]string) {
	set, added := p.Project.Env.Set, literalVariables(variables)
	if set["PATH"] != "" && added["PATH"] != "" && set["PATH"] != added["PATH"] {
		added["PATH"] = strings.Replace(added["PATH"], "$PATH", set["PATH"], 1)
	}
	if len(added) > 0 {
		p.Project.Env.Set = merged(set, added)
	}
}

// literalVariables returns those of variables that settings may hold.
func literalVariables(variables map[string]string) map[string]string {
	allowed := maps.Clone(variables)
	maps.DeleteFunc(allowed, func(name, value string) bool { return secrets.CheckLiteral(name, value) != nil })
	return allowed
}

// merged returns the entries of both maps. Those of over win.
func merged(under, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// ignoreGenerated adds a setup command for the directories that the projects' tools create and git does not ignore.
func (p *Proposal) ignoreGenerated(groups []*group) {
	var names []string
	for _, project := range projectsOf(groups) {
		unignored := slices.DeleteFunc(slices.Clone(project.recipe.GeneratedDirs), project.dir.Ignores)
		names = lists.AppendNew(names, unignored...)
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
