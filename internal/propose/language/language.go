// Package language has what the kinds of project that `laneward init` recognises have in common.
// Each subpackage is one Language, which reads a project's files into a Recipe. None runs a
// program, or looks at the host.
package language

import (
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lists"
)

// A Language is one kind of project, such as Node.
type Language struct {
	Name      string
	Manifests []string // a directory with one of these files is a project; an earlier name is preferred
	// Toolchain is nil if the recipe's packages are all that the project needs.
	Toolchain *toolchain.Kind
	Presets   []string // the allowlist presets for its package registries
	// Applies, if set, says whether a directory with a manifest really is such a project.
	// others are the repository's projects in the languages that were read earlier.
	Applies func(dir source.Dir, others []Recipe) bool
	Read    func(dir source.Dir) (Recipe, error)
	// HasTests is set if the language's check passes when there is no test to run.
	HasTests func(root source.Dir) bool
}

// A Recipe is what one project needs. Its commands run in the project's directory.
type Recipe struct {
	Dir      string        // from the repository's root; the caller of Read sets it
	Versions version.Range // the versions of the language that the project accepts
	// Required, if set, are the versions that can build it at all. Versions may be narrower, for a pin.
	Required version.Range
	// Toolchain, if set, replaces the language's for this project.
	Toolchain *toolchain.Kind
	Tag       string   // the tag of the official image, if the project pins one
	Domains   []string // to allow, besides the language's presets
	Packages  []string // system packages, by their names in Debian
	// Env are variables for setup, the agent and the checks. In PATH, the element $PATH stands for the lane's own.
	Env map[string]string
	// Tools run first, Install next, and Setup last. Only Setup sees the sources. See AddTool and AddStep.
	Tools   []Tool
	Install []lane.InstallStep
	Setup   [][]string
	Checks  []Check
	// Servers are those that the project has a driver for. Migrate prepares the PostgreSQL or MySQL among them.
	Servers []Server
	Migrate []string
	// GeneratedDirs are the directories that the project's tools create in the worktree.
	GeneratedDirs []string
	// Nested are the directories, from the project's own, of further projects in the same
	// language, which the commands above leave out.
	Nested []string
	// Notes say what the person should know. Problems say why a lane will fail, or will pass broken work.
	Notes, Problems []string
}

// Check is an entry of checks.lane.
type Check struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
}

// A Server is a kind of service that Laneward has built in.
type Server string

// The servers, by their names in the settings.
const (
	Postgres Server = "postgres"
	MySQL    Server = "mysql"
	Redis    Server = "redis"
)

// AddDrivers adds the servers that dependencies have a driver for. drivers gives the server of each driver.
func (r *Recipe) AddDrivers(drivers map[string]Server, dependencies []string) {
	for _, name := range dependencies {
		if server, ok := drivers[name]; ok {
			r.Servers = lists.AppendNew(r.Servers, server)
		}
	}
}

// UsesSQL reports whether the project has a driver for a server that takes migrations.
func (r *Recipe) UsesSQL() bool {
	return slices.Contains(r.Servers, Postgres) || slices.Contains(r.Servers, MySQL)
}

// SetEnv adds a variable to r.Env.
func (r *Recipe) SetEnv(name, value string) {
	if r.Env == nil {
		r.Env = map[string]string{}
	}
	r.Env[name] = value
}
