package lane

import (
	"fmt"
	"time"
)

// Terms are what a verdict was reached under, whatever the settings say later.
type Terms struct {
	// Allowed is the allowlist as written; Hosts has its presets expanded.
	Allowed []string `json:"allowed_domains,omitempty"`
	Hosts   []string `json:"allowed_hosts,omitempty"`

	Setup  [][]string   `json:"setup,omitempty"`
	Checks []CheckTerms `json:"checks,omitempty"`
	// TestPaths names the tests, unless DefaultTests is set.
	TestPaths    []string `json:"test_paths,omitempty"`
	DefaultTests bool     `json:"default_test_paths,omitempty"`
	// Protected is what only an entry that names it owns.
	Protected Protected `json:"protected,omitempty"`

	// Database is nil if the lane had none.
	Database  *DatabaseTerms `json:"database,omitempty"`
	GitStrict bool           `json:"git_strict,omitempty"`
	Limits    Limits         `json:"limits"`
	Image     ImageTerms     `json:"image"`
	Lent      Lent           `json:"lent"`

	Podman   string `json:"podman_version"`
	Laneward string `json:"laneward_version"`
}

// CheckTerms are one declared check.
type CheckTerms struct {
	Name    string        `json:"name"`
	Command []string      `json:"command"`
	Timeout time.Duration `json:"timeout_ns"`
}

// DatabaseTerms are the recipe of a lane's database.
type DatabaseTerms struct {
	// Shape is as in Lane.DatabaseShape.
	Shape string `json:"url_shape"`
	// Start says that it did not wait for its first connection.
	Start   bool     `json:"start,omitempty"`
	Migrate []string `json:"migrate,omitempty"`
	// Image has no ID if no server was ever started.
	Image ImageTerms `json:"image"`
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

// ImageTerms are the recipe and the identity of an image, without the guest.
type ImageTerms struct {
	// Name is the image, or with a Containerfile that file's BASE argument.
	Name          string `json:"name,omitempty"`
	Containerfile string `json:"containerfile,omitempty"`
	ID            string `json:"id,omitempty"`
}

// Lent names what a lane had of its host, without a value, host path or address.
type Lent struct {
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
	// Terms stand in for all settings. Their images are those in use here.
	Terms Terms `json:"terms"`
	// Tree is the recorded one.
	Tree string `json:"tree"`
}
