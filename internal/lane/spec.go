package lane

import (
	"cmp"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane/ownership"
)

// Spec is what the person asked of a lane, with the flags of `run` or `add`.
// The lane keeps it for later runs. A zero field leaves the choice to the settings.
type Spec struct {
	// Brief is the text of the task, which the agent reads.
	Brief string `json:"brief,omitempty"`
	// The agent is either Command, or the preset that Agent names.
	Command []string `json:"command,omitempty"`
	Agent   string   `json:"agent,omitempty"`
	Model   string   `json:"model,omitempty"`
	// Endpoint is where that preset takes its turns. It is zero until the lane is planned.
	Endpoint Endpoint        `json:"endpoint,omitzero"`
	Owned    ownership.Owned `json:"owned_paths,omitempty"`
	ReadOnly bool            `json:"read_only,omitempty"`
	// After lists the lanes that must be completed first. This one starts from their changes.
	After []string `json:"after,omitempty"`

	Allow    []string `json:"allow,omitempty"` // entries of the allowlist
	MapHosts []string `json:"map_hosts,omitempty"`
	Secrets  []string `json:"secrets,omitempty"` // NAME=DOMAIN
	Publish  []uint16 `json:"publish,omitempty"` // ports in the lane that the host may reach
	Env      []string `json:"env,omitempty"`
	Mounts   []string `json:"mounts,omitempty"`
	Image    string   `json:"image,omitempty"`

	// Database is true for --db, false for --no-db, and nil for neither.
	Database *bool `json:"database,omitempty"`
	// Remote is true for --remote, false for --local, and nil for neither.
	Remote *bool `json:"remote,omitempty"`

	// Accept holds the values of --accept that last for the life of the lane. Only AcceptTests does.
	Accept []string `json:"accept,omitempty"`

	// Budget is in tokens, input plus output, over all attempts.
	Budget   int64         `json:"budget,omitempty"`
	Attempts int           `json:"attempts,omitempty"`
	Timeout  time.Duration `json:"timeout_ns,omitempty"`
	Memory   int64         `json:"memory,omitempty"` // bytes
	CPUs     float64       `json:"cpus,omitempty"`
	Pids     int           `json:"pids,omitempty"`
}

// HasAgent reports whether s names a preset or a command.
func (s Spec) HasAgent() bool { return s.Agent != "" || len(s.Command) > 0 }

// SameTask reports whether s and other ask the same of the same agent.
func (s Spec) SameTask(other Spec) bool {
	return s.Brief == other.Brief && s.Agent == other.Agent && s.Model == other.Model && slices.Equal(s.Command, other.Command)
}

// With returns s with the flags of a later command added. Lists are joined, and
// a single value that later sets replaces the earlier one.
func (s Spec) With(later Spec) Spec {
	if later.HasAgent() {
		s.Agent, s.Command = later.Agent, later.Command
	}
	s.Model = cmp.Or(later.Model, s.Model)
	s.Brief = cmp.Or(later.Brief, s.Brief)
	s.ReadOnly = s.ReadOnly || later.ReadOnly
	s.Owned = union(s.Owned, later.Owned)
	s.After = union(s.After, later.After)
	s.Allow = union(s.Allow, later.Allow)
	s.MapHosts = union(s.MapHosts, later.MapHosts)
	s.Secrets = union(s.Secrets, later.Secrets)
	s.Publish = union(s.Publish, later.Publish)
	s.Env = union(s.Env, later.Env)
	s.Mounts = union(s.Mounts, later.Mounts)
	s.Image = cmp.Or(later.Image, s.Image)
	s.Database = cmp.Or(later.Database, s.Database)
	s.Remote = cmp.Or(later.Remote, s.Remote)
	s.Budget = cmp.Or(later.Budget, s.Budget)
	s.Attempts = cmp.Or(later.Attempts, s.Attempts)
	s.Timeout = cmp.Or(later.Timeout, s.Timeout)
	s.Memory = cmp.Or(later.Memory, s.Memory)
	s.CPUs = cmp.Or(later.CPUs, s.CPUs)
	s.Pids = cmp.Or(later.Pids, s.Pids)
	return s
}

// union returns earlier followed by later. An entry of later appears once, at its last
// place, because the last entry wins in lists such as Env: A=1, A=2, A=1 must end in A=1.
func union[T comparable](earlier, later []T) []T {
	lastIndex := make(map[T]int, len(later))
	for i, entry := range later {
		lastIndex[entry] = i
	}
	all := slices.DeleteFunc(slices.Clone(earlier), func(entry T) bool {
		_, inLater := lastIndex[entry]
		return inLater
	})
	for i, entry := range later {
		if lastIndex[entry] == i {
			all = append(all, entry)
		}
	}
	return all
}
