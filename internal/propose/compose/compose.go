// Package compose reads the services that a project states in its compose files and its
// GitHub workflows. Call All and Workflows, or Read for files whose names are known.
//
// It reports what the files say and decides nothing. Every value comes from a committed
// file: a variable has its default, or its value in a committed .env, and never the host's.
package compose

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Files are a project's committed files, by their paths from its root.
type Files interface {
	Has(name string) bool
	// Text returns a file's content without a byte order mark, or "" if there is no such file.
	Text(name string) string
	// Find returns the names that match a pattern of path.Match.
	Find(pattern string) []string
}

// A Stack is a set of services that run together.
type Stack struct {
	// Files state it. Each is laid over those before it.
	Files []string
	// ForTests is whether a file's name or directory says "test", "ci" or the like.
	ForTests bool
	Services []Service // sorted by name

	// Only a workflow has these: the job's variables over the workflow's, and its commands.
	Env   map[string]string
	Steps []Step
}

// A Service is one container of a stack. Its paths are from the project's root.
type Service struct {
	Name string
	// Aliases are the further names under which the other services reach it.
	Aliases []string
	// Image lacks its tag if a variable without a value is in that, and is "" if one is in its name.
	Image string
	// Build is nil for a service that is pulled.
	Build   *Build
	Ports   []Port
	Env     map[string]string
	Command []string
	// A service with Profiles starts only when one of them is asked for.
	Profiles []string
	// InitScripts are the files and directories that it mounts at /docker-entrypoint-initdb.d.
	InitScripts []string
	// Server is nil unless the image is a known one of PostgreSQL, MySQL or Redis.
	Server *Server
	// Unset names the variables that it uses and that have no value. What needs one is left out.
	Unset []string
}

// A Build makes a service's image. Dockerfile and Context are "" if they are not files of the project.
type Build struct {
	Dockerfile, Context, Target string
	Args                        map[string]string
}

// A Port is a TCP port of a service. Published is 0 if the host has no fixed port for it.
type Port struct{ Inside, Published int }

// Service returns the service of that name, or nil.
func (s Stack) Service(name string) *Service {
	for i := range s.Services {
		if s.Services[i].Name == name {
			return &s.Services[i]
		}
	}
	return nil
}

// places are the directories in which projects keep compose files.
var places = []string{
	".", "docker", ".docker", ".devcontainer", "test", "tests", "testing", "test/docker", "tests/docker",
	"ci", ".ci", ".github", "dev", "scripts",
}

var (
	// fileName matches a compose file. Its groups are the word before or after "compose", as in compose.test.yml.
	fileName = lazyregexp.New(`^(?:(\w+)[.-])??(?:docker-)?compose(?:[._-]([\w.-]+))?\.ya?ml$`)
	forTests = lazyregexp.New(`(?:^|[/._-])(?:tests?|testing|ci|e2e|integration)[/._-]`)
	notLocal = lazyregexp.New(`(?:^|[._-])(?:prod|production|staging|deploy|release|swarm|override)[._-]`)
)

// All reads the compose files in the usual places, but for those that are named for production.
// The root's come first, and in each directory the file that Compose itself would take.
// The error covers the files that are broken; the others' stacks are returned with it.
func All(files Files) ([]Stack, error) {
	var stacks []Stack
	var errs []error
	for _, dir := range places {
		main, others := filesIn(files, dir)
		var groups [][]string
		if main != "" {
			groups = append(groups, withOverride(files, main))
		}
		for _, name := range others {
			if main != "" && isOverlay(files, name) {
				groups = append(groups, []string{main, name})
			} else {
				groups = append(groups, []string{name})
			}
		}
		for _, group := range groups {
			stack, err := Read(files, group[0], group[1:]...)
			if err != nil {
				errs = append(errs, err)
			} else if len(stack.Services) > 0 {
				stacks = append(stacks, stack)
			}
		}
	}
	return stacks, errors.Join(errs...)
}

// filesIn returns the file that Compose takes in a directory, if any, and the other compose files there.
func filesIn(files Files, dir string) (main string, others []string) {
	found := slices.Sorted(slices.Values(files.Find(path.Join(dir, "*compose*.y*ml"))))
	for _, name := range found {
		parts := fileName.FindStringSubmatch(path.Base(name))
		switch {
		case parts == nil || notLocal.MatchString(path.Base(name)):
		case parts[1] != "" || parts[2] != "":
			others = append(others, name)
		case main == "": // sorted, compose.yaml comes first and docker-compose.yml last
			main = name
		}
	}
	return main, others
}

func withOverride(files Files, main string) []string {
	stem := strings.TrimSuffix(main, path.Ext(main))
	for _, name := range []string{stem + ".override.yaml", stem + ".override.yml"} {
		if isCommitted(files, name) {
			return []string{main, name}
		}
	}
	return []string{main}
}

// isOverlay reports whether a file only makes sense over another: it has a service with nothing to run.
func isOverlay(files Files, name string) bool {
	doc, err := parseCompose(files, name)
	if err != nil {
		return false // Read reports it
	}
	for _, s := range doc.Services {
		if s.Image == "" && s.Build == nil && s.Extends.Service == "" {
			return true
		}
	}
	return false
}

var patternEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func isCommitted(files Files, name string) bool {
	return name != "" && len(files.Find(patternEscaper.Replace(name))) > 0
}
