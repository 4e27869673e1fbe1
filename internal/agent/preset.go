// Package agent knows how to run a coding agent from its preset. A preset is JSON: a file
// in presets/, or an entry under "agents" in the person's config. docs/presets.md describes the form.
//
// Call Catalog.Lookup to get a Preset. Its methods find the agent's program on the host (FindOnHost),
// build its command line, files and prompt (Command, HomeFiles, Prompt), and read its output (ProgressWriter).
package agent

// Preset holds everything that a lane needs to run one agent. Lanes share it, so nothing may change it.
type Preset struct {
	Name    string
	Program Program
	// Providers are the ways in which the agent reaches a model. Without any, the gate knows no API of the agent's.
	Providers    []Provider
	HostSettings HostSettings
	// Steering are the beginnings of the variables that choose the agent's server, account and behaviour.
	Steering []string
	// Files is the default for agent_files.
	Files []string
	// KillAtOnce says that the agent is stopped with SIGKILL, because it takes any other signal as an order to forget its run.
	KillAtOnce bool

	// Every lane gets the settings of always, and then those of one of the other two.
	always, withSearch, withoutSearch settings

	resumeArgs []string            // come last, to go on in {session}
	modelArgs  []string            // select {model}
	tierArgs   map[string][]string // select "fast", "balanced" or "deep"
	output     []outputRule        // none for an agent that prints plain text
	hide       []string            // the beginnings of the lines of its stderr that are left out
}
