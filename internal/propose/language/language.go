// Package language knows the kinds of project that `laneward init` recognises. Each reads
// a project's files into a Recipe. None runs a program, or looks at the host.
package language

import (
	"slices"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
)

// A Language is one kind of project, such as Node.
type Language struct {
	Name      string
	Manifests []string // a directory with one of these files is a project; an earlier name is preferred
	// Toolchain is nil if the recipe's packages are all that the project needs.
	Toolchain *toolchain.Kind
	Presets   []string // the allowlist presets for its package registries
	// Applies, if set, says whether a directory with a manifest really is such a project.
	// others are the repository's projects in the languages that come earlier in All.
	Applies func(dir source.Dir, others []Recipe) bool
	Read    func(dir source.Dir) (Recipe, error)
}

// All lists the languages. A lane has only one image: if several need their own, the earliest gets it.
var All = []Language{
	{Name: "Node", Manifests: []string{"package.json"}, Toolchain: &toolchain.Node, Presets: []string{"@npm"}, Applies: isNodeProject, Read: readNode},
	{Name: "Python", Manifests: pythonManifests, Toolchain: &toolchain.Python, Presets: []string{"@pip"}, Applies: isPythonProject, Read: readPython},
	{Name: "Go", Manifests: []string{"go.work", "go.mod"}, Toolchain: &toolchain.Go, Presets: []string{"@go"}, Read: readGo},
	{Name: "Rust", Manifests: []string{"Cargo.toml"}, Toolchain: &toolchain.Rust, Presets: []string{"@cargo"}, Read: readRust},
	{Name: "Java", Manifests: javaManifests, Toolchain: &toolchain.Java, Applies: isJavaProject, Read: readJava},
	// These two come last, since projects in the other languages have their files too.
	{Name: "CMake", Manifests: []string{"CMakeLists.txt"}, Applies: isCMakeProject, Read: readCMake},
	{Name: "make", Manifests: slices.Concat(makefiles, []string{"configure.ac"}), Applies: isMakeProject, Read: readMake},
}

// A Recipe is what one project needs. Its commands run in the project's directory.
type Recipe struct {
	Versions version.Range // the versions of the language that the project accepts
	// Required, if set, are the versions that can build it at all. Versions may be narrower, for a pin.
	Required version.Range
	// Toolchain, if set, replaces the language's for this project.
	Toolchain *toolchain.Kind
	Tag       string   // the tag of the official image, if the project pins one
	Domains   []string // to allow, besides the language's presets
	Packages  []string // system packages, by their names in Debian
	// Env are variables for setup, the agent and the checks. In PATH, the element $PATH stands for the lane's own.
	Env    map[string]string
	Setup  [][]string
	Checks []Check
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

// The packages that compile and link C, and C++.
var (
	CCompiler   = []string{"gcc", "libc6-dev"}
	CXXCompiler = []string{"gcc", "libc6-dev", "g++"}
)
