package lane

import (
	"fmt"
	"time"

	"github.com/laneward/laneward/internal/lane/ownership"
)

// RunConfig records the settings that were in force when a verdict was reached.
// A bundle carries it, so that replay can judge the same tree in the same way.
type RunConfig struct {
	// Allowed is the allowlist as it was written. Hosts is the same list with presets such as @npm expanded.
	Allowed []string `json:"allowed_domains,omitempty"`
	Hosts   []string `json:"allowed_hosts,omitempty"`

	// Env is the setting env.set.
	Env     []string      `json:"env,omitempty"`
	Install []InstallStep `json:"install,omitempty"`
	Setup   [][]string    `json:"setup,omitempty"`
	Checks  []CheckConfig `json:"checks,omitempty"`
	// TestPaths is the setting checks.test_paths. DefaultTests says that it was not set.
	TestPaths    []string `json:"test_paths,omitempty"`
	DefaultTests bool     `json:"default_test_paths,omitempty"`
	// Protected holds the protected paths, with the targets of their symbolic links.
	Protected ownership.Protected `json:"protected,omitempty"`

	// Database is nil if the lane had none.
	Database   *DatabaseConfig `json:"database,omitempty"`
	Services   []ServiceConfig `json:"services,omitempty"`
	GitStrict  bool            `json:"git_strict,omitempty"`
	Limits     Limits          `json:"limits"`
	Image      ImageConfig     `json:"image"`
	HostInputs HostInputs      `json:"lent"`

	// Podman and Laneward are the versions of the two programs.
	Podman   string `json:"podman_version"`
	Laneward string `json:"laneward_version"`
}

// CheckConfig is one check, as the settings declare it.
type CheckConfig struct {
	Name    string        `json:"name"`
	Command []string      `json:"command"`
	Timeout time.Duration `json:"timeout_ns"`
}

// DatabaseConfig says how a lane's database was made.
type DatabaseConfig struct {
	// Shape is the scheme and options of the DATABASE_URL.
	Shape string `json:"url_shape"`
	// Start says that the server was started with the container, and not at the first connection.
	Start   bool     `json:"start,omitempty"`
	Migrate []string `json:"migrate,omitempty"`
	// Image has no ID if no server was ever started.
	Image ImageConfig `json:"image"`
	ServerAccess
}

// Limits are the resources that each of a lane's containers may use.
type Limits struct {
	Memory int64   `json:"memory"` // bytes
	CPUs   float64 `json:"cpus"`
	Pids   int     `json:"pids"`
	// Timeout applies to each command that has no time limit of its own.
	Timeout time.Duration `json:"timeout_ns"`
}

func (l Limits) String() string {
	return fmt.Sprintf("%d MiB, %g CPUs, %d processes, %s", l.Memory>>20, l.CPUs, l.Pids, l.Timeout)
}

// ImageConfig says which image was used, before Laneward added its guest program to it.
type ImageConfig struct {
	// Name is the image's name. If there is a Containerfile, Name is passed to it as the argument BASE.
	Name          string `json:"name,omitempty"`
	Containerfile string `json:"containerfile,omitempty"`
	// Args and Target go with the Containerfile.
	Args   map[string]string `json:"args,omitempty"`
	Target string            `json:"target,omitempty"`
	// Packages were added to that image, and ID is that of the result.
	Packages []string `json:"packages,omitempty"`
	ID       string   `json:"id,omitempty"`
}

// HostInputs names the mounts, secrets, variables and mapped hosts that a lane was given.
// It holds no value, host path or address, because it goes into bundles.
type HostInputs struct {
	Mounts   []string `json:"mounts,omitempty"`
	Secrets  []string `json:"secrets,omitempty"`
	Env      []string `json:"env,omitempty"`
	MapHosts []string `json:"map_hosts,omitempty"`
	// Copies are the patterns that chose the ignored files which it got.
	Copies []string `json:"copies,omitempty"`
}

// Marks holds the sizes of a lane's logs, in bytes, at its verdict. A later `exec`
// appends to those logs, and a bundle must leave that part out.
type Marks struct {
	Output int64 `json:"output"`
	Guard  int64 `json:"guard"`
	Net    int64 `json:"net"`
	// Judging is the offset in the network log at which the agent's traffic ends and that of the checks begins.
	Judging int64 `json:"judging"`
}

// Pin holds what a lane that was made from a bundle takes from that bundle.
type Pin struct {
	// RunConfig is used in place of any settings file. Its images are the ones on this machine.
	RunConfig RunConfig `json:"terms"`
	// Tree is the git tree that the bundle's verdict was about.
	Tree string `json:"tree"`
}
