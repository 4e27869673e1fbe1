// Package agent knows the coding agents that Laneward has presets for. Call Lookup
// to get a Preset. Its methods find the agent's program on the host (FindOnHost), build its
// command line and prompt (Command, Prompt), and make its output readable (Progress).
package agent

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Preset holds everything that a lane needs to run one agent.
type Preset struct {
	// Name is the name of the preset, and of the agent's executable.
	Name string
	// Domains are the hosts of the agent's API. The lane may reach them, and the gate
	// puts the real key only into requests to them.
	Domains []string
	// API names the API that those hosts serve, as the gate knows it: "anthropic" or "openai".
	API string
	// Keys are the credentials that the agent accepts, best first. A lane gets only one,
	// because the agent would prefer an API key's placeholder to a subscription token.
	Keys []Key
	// Env holds default environment variables, as NAME=VALUE.
	Env []string
	// Steering are the beginnings of the variables that choose the agent's server, account and behaviour.
	Steering []string
	// SystemFile is where the agent reads settings for the whole machine. Laneward's go there, so that
	// they hold when the person gives the arguments, and the settings in HOME stay the person's.
	SystemFile string

	// args make the agent read its prompt from stdin, ask no questions, and print JSON lines.
	args       func(search bool) []string
	tierArgs   map[string]string // the argument that selects "fast", "balanced" or "deep"
	keyHint    string            // tells the person how to store a key
	npmPackage string            // the npm package that installs the agent
	// nativeGlob matches the agent's native executable, relative to the node_modules
	// directory into which npm has put the package for this platform.
	nativeGlob string
	// helperFiles are the other files that the executable needs, relative to its directory.
	helperFiles []string
	// homeFiles is HomeFiles for this agent, or nil.
	homeFiles func(placeholder string) map[string]string
	// systemSettings is SystemSettings for this agent.
	systemSettings func(fromImage string, search bool) (string, error)
	// render prints one JSON line of the agent as text.
	render func(line []byte, out *printer) error
}

var presets = []Preset{
	{
		Name:    "claude",
		Domains: []string{"api.anthropic.com"},
		API:     "anthropic",
		Keys:    []Key{{"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}, {"ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"}},
		Env: []string{
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_MAX_RETRIES=4", // by default it retries a wrong key for three minutes
		},
		Steering:       []string{"ANTHROPIC_", "CLAUDE_"},
		SystemFile:     "/etc/claude-code/managed-settings.d/laneward.json",
		args:           claudeArgs,
		tierArgs:       map[string]string{"fast": "--model=haiku", "balanced": "--model=sonnet", "deep": "--model=opus"},
		keyHint:        "laneward secret set ANTHROPIC_API_KEY; or, with a subscription, get a token from `claude setup-token` and: laneward secret set CLAUDE_CODE_OAUTH_TOKEN",
		npmPackage:     "@anthropic-ai/claude-code",
		nativeGlob:     "@anthropic-ai/claude-code-linux-*/claude",
		homeFiles:      claudeHome,
		systemSettings: claudeSystem,
		render:         renderClaude,
	},
	{
		Name:       "codex",
		Domains:    []string{"api.openai.com"},
		API:        "openai",
		Keys:       []Key{{"CODEX_API_KEY", "CODEX_API_KEY"}, {"OPENAI_API_KEY", "CODEX_API_KEY"}},
		Steering:   []string{"CODEX_", "OPENAI_BASE_URL"},
		SystemFile: "/etc/codex/config.toml",
		args:       codexArgs,
		// Codex has no aliases for its models, so a tier sets the reasoning effort of the default model.
		tierArgs: map[string]string{
			"fast":     "--config=model_reasoning_effort=low",
			"balanced": "--config=model_reasoning_effort=medium",
			"deep":     "--config=model_reasoning_effort=high",
		},
		keyHint:        "make an API key in your OpenAI account, then: laneward secret set CODEX_API_KEY",
		npmPackage:     "@openai/codex",
		nativeGlob:     "@openai/codex-linux-*/vendor/*/bin/codex",
		helperFiles:    []string{"codex-code-mode-host", "../codex-package.json", "../codex-path", "../codex-resources"},
		systemSettings: codexSystem,
		render:         renderCodex,
	},
}

// Lookup returns the preset of that name, in any letter case.
func Lookup(name string) (*Preset, error) {
	i := slices.IndexFunc(presets, func(p Preset) bool { return strings.EqualFold(p.Name, name) })
	if i < 0 {
		return nil, fault.Input("unknown agent %q", name).Hint("use claude or codex, or give any other agent's command after --")
	}
	p := presets[i]
	return &p, nil
}

// MissingKeyError returns the error to show when the person has none of p.Keys.
func (p *Preset) MissingKeyError() error {
	var names []string
	for _, key := range p.Keys {
		names = append(names, key.Name)
	}
	return fault.Input("%s needs %s; its login files are never copied into a lane", p.Name, strings.Join(names, " or ")).Hint("%s", p.keyHint)
}
