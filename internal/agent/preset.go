// Package agent knows the coding agents' programs: how to start one
// unattended, what to tell it, where the host keeps it, and how to read it.
package agent

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
)

// Preset is all that a lane needs to run one agent.
type Preset struct {
	// Name is also the name of its program.
	Name string
	// Domains are its API: allowed for the lane, and the only place where the key is swapped in.
	Domains []string
	// Keys are in order of preference. Exactly one is bound, because the agent
	// would let a placeholder for an API key override a subscription token.
	Keys []Key
	// Env holds defaults, as NAME=VALUE.
	Env []string

	// args make it read its prompt from stdin, ask nothing, and print JSON lines.
	args    []string
	tiers   map[string]string // the argument that selects each tier
	keyHint string
	npm     string // the package that installs it
	// native matches its real program, from the node_modules that holds npm's package for this platform.
	native string
	// helpers are what that program needs, as paths from its directory.
	helpers []string
	render  func(line []byte, out *printer) error
}

// Key is a variable that can hold an agent's credential.
type Key struct {
	// Name is the variable as the person has it.
	Name string
	// As is the variable that gets the placeholder in the lane.
	As string
}

// mcpServers offers Claude Code the network tools.
const mcpServers = `"mcpServers": {"laneward": {"command": "` + layout.Guest + `", "args": ["mcp"]}}`

var presets = []Preset{
	{
		Name:    "claude",
		Domains: []string{"api.anthropic.com"},
		Keys:    []Key{{"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"}, {"ANTHROPIC_API_KEY", "ANTHROPIC_API_KEY"}},
		Env: []string{
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
			"CLAUDE_CODE_MAX_RETRIES=4", // by default it tries a wrong key for three minutes
		},
		args: []string{
			"--print", "--dangerously-skip-permissions", "--output-format=stream-json", "--verbose",
			"--disallowed-tools=EnterWorktree", // its `git worktree add` would fail the lane
			"--mcp-config={" + mcpServers + "}",
		},
		tiers:   map[string]string{"fast": "--model=haiku", "balanced": "--model=sonnet", "deep": "--model=opus"},
		keyHint: "laneward secret set ANTHROPIC_API_KEY; or, with a subscription, get a token from `claude setup-token` and: laneward secret set CLAUDE_CODE_OAUTH_TOKEN",
		npm:     "@anthropic-ai/claude-code",
		native:  "@anthropic-ai/claude-code-linux-*/claude",
		render:  renderClaude,
	},
	{
		Name:    "codex",
		Domains: []string{"api.openai.com"},
		Keys:    []Key{{"CODEX_API_KEY", "CODEX_API_KEY"}, {"OPENAI_API_KEY", "CODEX_API_KEY"}},
		// Unlike --disable, --config accepts a feature that this version lacks.
		args: []string{
			"exec", "--json", "--dangerously-bypass-approvals-and-sandbox",
			// Each of these three would call a host other than the API.
			"--config=features.plugins=false", "--config=features.api_key_model_discovery=false", "--config=analytics.enabled=false",
			"--config=features.unbounded_connection_retries=false",
			// By default it gives a call a minute, which is less than a call may ask for.
			`--config=mcp_servers.laneward={command="` + layout.Guest + `", args=["mcp"], tool_timeout_sec=300}`,
		},
		// Its models have no aliases, so a tier is an effort of its default model.
		tiers: map[string]string{
			"fast":     "--config=model_reasoning_effort=low",
			"balanced": "--config=model_reasoning_effort=medium",
			"deep":     "--config=model_reasoning_effort=high",
		},
		keyHint: "make an API key in your OpenAI account, then: laneward secret set CODEX_API_KEY",
		npm:     "@openai/codex",
		native:  "@openai/codex-linux-*/vendor/*/bin/codex",
		helpers: []string{"codex-code-mode-host", "../codex-package.json", "../codex-path", "../codex-resources"},
		render:  renderCodex,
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

// MissingKey is the error for a person who has none of p.Keys.
func (p *Preset) MissingKey() error {
	var names []string
	for _, key := range p.Keys {
		names = append(names, key.Name)
	}
	return fault.Input("%s needs %s; its login files are never copied into a lane", p.Name, strings.Join(names, " or ")).Hint("%s", p.keyHint)
}
