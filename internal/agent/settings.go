package agent

import (
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// HomeFiles returns the files, by path within HOME, that the agent needs when the person
// starts it with arguments of their own. placeholder is what the lane has in place of the API
// key. search says that the person has opted in to the vendor's own web search.
//
// The same paths come back with and without search, because HOME outlives an attempt.
func (p *Preset) HomeFiles(placeholder string, search bool) map[string]string {
	return p.homeFiles(placeholder, search)
}

// mcpServers is the JSON member that gives Claude Code Laneward's network tools.
const mcpServers = `"mcpServers": {"laneward": {"command": "` + layout.Guest + `", "args": ["mcp"]}}`

func claudeArgs(search bool) []string {
	disallowed := "EnterWorktree" // this tool runs `git worktree add`, which would fail the lane
	if !search {
		disallowed += ",WebSearch"
	}
	return []string{
		"--print", "--dangerously-skip-permissions", "--output-format=stream-json", "--verbose",
		"--disallowed-tools=" + disallowed, "--mcp-config={" + mcpServers + "}",
	}
}

// claudeHome returns Claude Code's files. Without .claude.json, its first run gives up because it
// cannot reach a host other than its API, advises against using the key in the environment,
// and tries to download a plug-in marketplace.
func claudeHome(placeholder string, search bool) map[string]string {
	keySuffix := placeholder[max(0, len(placeholder)-20):] // Claude Code identifies an approved key by its end
	state := fmt.Sprintf(
		`{"hasCompletedOnboarding": true, "officialMarketplaceAutoInstallAttempted": true, "officialMarketplaceAutoInstalled": true,
		"customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}, %s}`,
		keySuffix, layout.Worktree, mcpServers)
	settings := `{"permissions": {"deny": ["WebSearch"]}}`
	if search {
		settings = `{}`
	}
	return map[string]string{".claude.json": state, ".claude/settings.json": settings}
}

// codexSettings returns lines of TOML, which Codex takes both as arguments and in a file.
func codexSettings(search bool) []string {
	mode := "disabled"
	if search {
		// This opens only pages that the vendor's index has. Outside its own sandbox,
		// Codex turns "cached" into "live", which opens any page and which the gate refuses.
		mode = "indexed"
	}
	return []string{
		`web_search="` + mode + `"`,
		"features.image_generation=false", // it runs at the vendor, and the gate refuses it
		// Each of these three features would call a host other than the API.
		"features.plugins=false", "features.api_key_model_discovery=false", "analytics.enabled=false",
		"features.unbounded_connection_retries=false",
		// Codex gives a tool call one minute by default, and a call may ask for longer.
		`mcp_servers.laneward={command="` + layout.Guest + `", args=["mcp"], tool_timeout_sec=300}`,
	}
}

// codexArgs turns features off with --config, because --disable fails on one that the installed version lacks.
func codexArgs(search bool) []string {
	args := []string{"exec", "--json", "--dangerously-bypass-approvals-and-sandbox"}
	for _, setting := range codexSettings(search) {
		args = append(args, "--config="+setting)
	}
	return args
}

func codexHome(_ string, search bool) map[string]string {
	return map[string]string{".codex/config.toml": strings.Join(codexSettings(search), "\n") + "\n"}
}
