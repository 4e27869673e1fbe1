package lane

import (
	"fmt"
	"time"
)

// RunConfig are what a verdict was reached under, whatever the settings say later.
type RunConfig struct {
	// Allowed is the allowlist as written; Hosts has its presets expanded.
	Allowed []string `json:"allowed_domains,omitempty"`
	Hosts   []string `json:"allowed_hosts,omitempty"`

	Setup  [][]string    `json:"setup,omitempty"`
	Checks []CheckConfig `json:"checks,omitempty"`
	// TestPaths names the tests, unless DefaultTests is set.
	TestPaths    []string `json:"test_paths,omitempty"`
	DefaultTests bool     `json:"default_test_paths,omitempty"`
	// Protected is what only an entry that names it owns.
	Protected Protected `json:"protected,omitempty"`

	// Database is nil if the lane had none.
	Database   *DatabaseConfig `json:"database,omitempty"`
	GitStrict  bool            `json:"git_strict,omitempty"`
	Limits     Limits          `json:"limits"`
	Image      ImageConfig     `json:"image"`
	HostInputs HostInputs      `json:"lent"`

	Podman   string `json:"podman_version"`
	Laneward string `json:"laneward_version"`
}

// CheckConfig are one declared check.
type CheckConfig struct {
	Name    string        `json:"name"`
	Command []string      `json:"command"`
	Timeout time.Duration `json:"timeout_ns"`
}

// DatabaseConfig are the recipe of a lane's database.
type DatabaseConfig struct {
	// Shape is as in Lane.DatabaseShape.
	Shape string `json:"url_shape"`
	// Start says that it did not wait for its first connection.
	Start   bool     `json:"start,omitempty"`
	Migrate []string `json:"migrate,omitempty"`
	// Image has no ID if no server was ever started.
	Image ImageConfig `json:"image"`
}

// Limits bound a lane's containers, and each command that has no time limit of its own.
type Limits struct {
	Memory  int64         `json:"memory"`
	CPUs    float64       `json:"cpus"`
	Pids    int           `json:"pids"`
	Timeout time.Duration `json:"timeout_ns"`
}

func (l Limits) String() string {
	return fmt.Sprintf("%d MiB, %g CPUs, %d processes, %s", l.Memory>>20, l.CPUs, l.Pids, l.Timeout)
}

// ImageConfig are the recipe and the identity of an image, without the guest.
type ImageConfig struct {
	// Name is the image, or with a Containerfile that file's BASE argument.
	Name          string `json:"name,omitempty"`
	Containerfile string `json:"containerfile,omitempty"`
	ID            string `json:"id,omitempty"`
}

// HostInputs names what a lane had of its host, without a value, host path or address.
type HostInputs struct {
	Mounts   []string `json:"mounts,omitempty"`
	Secrets  []string `json:"secrets,omitempty"`
	Env      []string `json:"env,omitempty"`
	MapHosts []string `json:"map_hosts,omitempty"`
}

// Marks say how long a lane's logs were at its verdict, since exec adds to them.
type Marks struct {
	Output int64 `json:"output"`
	Guard  int64 `json:"guard"`
	Net    int64 `json:"net"`
	// Judging is where in the network log the agent's traffic had ended.
	Judging int64 `json:"judging"`
}

// Pin ties a lane that was made from a bundle to that bundle.
type Pin struct {
	// RunConfig stand in for all settings. Their images are those in use here.
	RunConfig RunConfig `json:"terms"`
	// Tree is the recorded one.
	Tree string `json:"tree"`
}
