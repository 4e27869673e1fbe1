package agent

import (
	"fmt"

	"github.com/laneward/laneward/internal/guest/layout"
)

// HomeFiles returns the files, by path within HOME, that the agent needs to start
// interactively in a lane. placeholder is what the lane has in place of the API key.
//
// Only Claude Code needs one. Without it, its first run gives up because it cannot
// reach a host other than its API, advises against using the key in the environment,
// and tries to download a plug-in marketplace.
func (p *Preset) HomeFiles(placeholder string) map[string]string {
	if p.Name != "claude" {
		return nil
	}
	keySuffix := placeholder[max(0, len(placeholder)-20):] // Claude Code identifies an approved key by its end
	return map[string]string{".claude.json": fmt.Sprintf(
		`{"hasCompletedOnboarding": true, "officialMarketplaceAutoInstallAttempted": true, "officialMarketplaceAutoInstalled": true,
		"customApiKeyResponses": {"approved": [%q]}, "projects": {%q: {"hasTrustDialogAccepted": true}}, %s}`,
		keySuffix, layout.Worktree, mcpServers)}
}
