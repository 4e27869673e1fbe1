// Package config reads and edits the settings that lanes run with. Fill in a
// Source and call its Load method.
//
// Settings come in layers, and each layer overrides those before it:
//
//  1. The top of the user file, which is the person's own config.json.
//  2. The checkout's section of the user file, under "repositories".
//  3. The project file, which is the repository's .laneward/project.json.
//  4. Environment variables.
//
// A cloned repository may be hostile. Keys that give access to the host are
// ignored in its project file, and some others take effect only after Source.Trust.
package config

import (
	"slices"
	"time"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
)

// ProjectFile is the path of the repository's settings, relative to the root of the checkout.
const ProjectFile = ".laneward/project.json"

// Check is a command that must pass for a lane to complete.
type Check struct {
	Name    string
	Command []string
	Timeout time.Duration
}

// Limits bound the resources of one attempt.
type Limits struct {
	Memory  int64   // bytes
	CPUs    float64 // zero is no limit
	Pids    int
	Timeout time.Duration
	Disk    int64 // bytes
	// Tokens is the budget of a whole lane. Zero is no limit.
	Tokens int64
}

// DefaultDisk is how many bytes a lane may write when limits.disk is not set.
const DefaultDisk = 20 << 30

// Settings are the merged and validated settings for one checkout.
type Settings struct {
	AllowedDomains []string // normalised entries; presets such as @npm are not expanded
	RevokedDomains []string // entries that are kept out of AllowedDomains
	PrivateDomains []string // entries that may resolve to private addresses
	MapHosts       []string // NAME:PORT=ADDRESS:PORT; a later one overrides an earlier one

	// UntrustedDomains are the entries of AllowedDomains that only the project file
	// lists, and that the person has not trusted. A lane may reach them. But they
	// do not let it use the person's secrets, and a wildcard among them does not
	// let it reach a private address or a mapped host.
	UntrustedDomains []string
	// UntrustedImage is set when the project file chose Image, unless it chose a
	// Containerfile that the person has trusted.
	UntrustedImage bool
	// CheckoutGrants is what the person granted in this checkout's own section. They
	// meant it for this repository, so it works with UntrustedDomains too.
	CheckoutGrants struct {
		Secrets []string // names of bindings in Settings.Secrets
		// Settings.PrivateDomains and Settings.MapHosts include these.
		PrivateDomains, MapHosts []string
	}

	Image   Image
	Install []lane.InstallStep
	Setup   [][]string
	Checks  []Check
	// TestPaths match the tests and the files that run them. Nil means that no
	// layer sets it and the default applies; an empty list matches nothing.
	TestPaths []string

	EnvVisible []string // variables of .env files whose values are not masked
	EnvSet     []string // NAME=VALUE, which take nothing from the host
	EnvPass    []string // NAME or NAME=VALUE, for the lane's environment
	Copy       []string // paths of ignored files that a lane gets, which may have wildcards
	Include    []string // the patterns of IncludeFile, if the person has trusted them
	Mounts     []string // HOST_PATH[:PATH], both absolute

	// AgentFiles are the entries of agent_files. Nil means the preset's own, and an empty list none.
	AgentFiles []string

	// OwnVariables are the NAME=VALUE that the person's own file gives in env.set and
	// to services. Unlike a repository's, they may hold a real secret.
	OwnVariables []string

	Secrets  []secrets.Binding
	Database Database
	Services []Service

	// Agents are the built-in presets, with the person's changes, and the person's own.
	Agents agent.Catalog

	Search       Search
	VendorSearch bool // an agent may use the web search of its own API
	CreateTool   bool
	Channels     map[string]Channel // by the name of the chat service
	Kubernetes   Kubernetes

	GitStrict bool
	Limits    Limits

	Warnings []string // each says what was ignored, and why
}

// Preparation returns the commands of the install steps and then those of setup, which is the order that they run in.
func (s Settings) Preparation() [][]string {
	return slices.Concat(lane.InstallCommands(s.Install), s.Setup)
}

// TrustedDomains returns AllowedDomains without UntrustedDomains.
func (s Settings) TrustedDomains() []string {
	return without(slices.Clone(s.AllowedDomains), s.UntrustedDomains)
}

// without removes the unwanted strings from list, in place.
func without(list, unwanted []string) []string {
	unwanted = slices.Sorted(slices.Values(unwanted))
	return slices.DeleteFunc(list, func(s string) bool {
		_, found := slices.BinarySearch(unwanted, s)
		return found
	})
}

// unique removes repeated strings from list, in place, and keeps the order.
func unique(list []string) []string {
	seen := make(map[string]bool, len(list))
	return slices.DeleteFunc(list, func(s string) bool {
		repeated := seen[s]
		seen[s] = true
		return repeated
	})
}
