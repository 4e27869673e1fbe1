package agent

import (
	"fmt"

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

// codexHome returns Codex's settings, which offer the model no tool that the gate would refuse.
func codexHome(_ string, search bool) map[string]string {
	mode := "disabled"
	if search {
		mode = "cached"
	}
	return map[string]string{".codex/config.toml": fmt.Sprintf("web_search = %q\nfeatures.image_generation = false\n", mode)}
}
