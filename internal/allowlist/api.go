package allowlist

import (
	"slices"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// apiOf returns what the agent of a subject may send to its API. It is zero if the
// subject has no preset.
func apiOf(subject lane.Subject, settings config.Settings, changes []lane.PolicyChange) netgate.API {
	preset := agent.Named(subject.Spec.Agent)
	if preset == nil {
		return netgate.API{}
	}
	// Only an entry that the person wrote for that very host widens the API. A
	// repository's, a bundle's, a wildcard or the domain of --secret does not.
	var configured []string
	if subject.Pin == nil {
		configured = settings.TrustedDomains()
	}
	widened := slices.DeleteFunc(lane.AllowedEntries(configured, subject.Spec.Allow, changes), func(entry string) bool {
		r, err := rule.Parse(entry)
		return err != nil || r.Wildcard || !slices.Contains(preset.Domains, r.Host)
	})
	left := lane.AllowedEntries(nil, preset.Domains, changes)
	revoked := slices.ContainsFunc(preset.Domains, func(host string) bool { return !slices.Contains(left, host) })
	return netgate.API{
		Kind: preset.API, Hosts: preset.Domains, Search: settings.VendorSearch, Widened: widened,
		// While an entry allows anything there, turns must still be known as such, and read.
		Revoked: revoked && len(widened) == 0,
	}
}

// OpenAPIWarning returns a warning if entry lets an agent send anything to its API, and "" otherwise.
func OpenAPIWarning(entry string) string {
	r, err := rule.Parse(entry)
	if err != nil || !r.IsPlain() || r.Wildcard || !agent.IsAPIHost(r.Host) {
		return ""
	}
	return "the entry " + entry + " opens all of that API, through which an agent can send the repository anywhere; " +
		"its model turns need no entry"
}
