package agent

import (
	"fmt"
	"maps"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/laneward/laneward/internal/guest/layout"
)

// HomeFiles returns the files, by path within HOME, that the agent needs when the person
// starts it with arguments of their own. placeholder is what the lane has in place of the API key.
// They are written anew for each container, so none is a file in which people keep their settings.
func (p *Preset) HomeFiles(placeholder string) map[string]string {
	if p.homeFiles == nil {
		return nil
	}
	return p.homeFiles(placeholder)
}

// SystemSettings returns what the lane is to find at p.SystemFile. fromImage is what the image has
// there, if anything. search says that the person has opted in to the vendor's own web search.
func (p *Preset) SystemSettings(fromImage string, search bool) (string, error) {
	return p.systemSettings(fromImage, search)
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
func claudeHome(placeholder string) map[string]string {
	keySuffix := placeholder[max(0, len(placeholder)-20):] // Claude Code identifies an approved key by its end
	state := fmt.Sprintf(
		`{"hasCompletedOnboarding": true, "officialMarketplaceAutoInstallAttempted": true, "officialMarketplaceAutoInstalled": true,
		"customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}, %s}`,
		keySuffix, layout.Worktree, mcpServers)
	return map[string]string{".claude.json": state}
}

// claudeSystem has a file to itself, which Claude Code merges with the image's.
func claudeSystem(_ string, search bool) (string, error) {
	if search {
		return `{}`, nil
	}
	return `{"permissions": {"deny": ["WebSearch"]}}`, nil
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
		// Each of these four features would call a host other than the API.
		"features.plugins=false", "features.api_key_model_discovery=false", "analytics.enabled=false",
		"check_for_update_on_startup=false",
		"features.unbounded_connection_retries=false",
		"features.daemon_auto_start=false", // its background server would copy the whole program into HOME
		// Codex gives a tool call one minute by default, and a call may ask for longer.
		`mcp_servers.laneward={command="` + layout.Guest + `", args=["mcp"], tool_timeout_sec=300}`,
	}
}

// codexArgs repeats the system file's settings, since a repository's .codex/config.toml outranks that file.
// It turns features off with --config, because --disable fails on one that the installed version lacks.
func codexArgs(search bool) []string {
	args := []string{"exec", "--json", "--dangerously-bypass-approvals-and-sandbox"}
	for _, setting := range codexSettings(search) {
		args = append(args, "--config="+setting)
	}
	return args
}

// codexSystem lays codexSettings over the image's, because Codex reads only one system file.
func codexSystem(fromImage string, search bool) (string, error) {
	settings, ours := map[string]any{}, map[string]any{}
	if _, err := toml.Decode(fromImage, &settings); err != nil {
		return "", err
	}
	if _, err := toml.Decode(strings.Join(codexSettings(search), "\n"), &ours); err != nil {
		return "", err
	}
	for key, value := range ours {
		table, isTable := value.(map[string]any)
		if existing, ok := settings[key].(map[string]any); ok && isTable {
			maps.Copy(existing, table)
		} else {
			settings[key] = value
		}
	}
	text, err := toml.Marshal(settings)
	return string(text), err
}
