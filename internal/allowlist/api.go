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
	namesAPI := func(entry string) bool {
		r, err := rule.Parse(entry)
		return err == nil && !r.Wildcard && slices.Contains(preset.Domains, r.Host)
	}
	api := netgate.API{Kind: preset.API, Hosts: preset.Domains, Search: settings.VendorSearch}
	for _, entry := range lane.AllowedEntries(configured, subject.Spec.Allow, changes) {
		if namesAPI(entry) {
			api.Widened = append(api.Widened, entry)
		}
	}
	// A revoke of the host for this lane takes away the host's plain entry. If there is
	// none, it ends the turns, until the lane is allowed anything there again.
	for i, change := range changes {
		switch {
		case change.Lane == "" || !namesAPI(change.Entry):
		case change.Allowed:
			api.Revoked = false
		case slices.Contains(preset.Domains, change.Entry):
			listed := lane.AllowedEntries(configured, subject.Spec.Allow, changes[:i])
			api.Revoked = !slices.Contains(listed, change.Entry)
		}
	}
	return api
}

// turnsWarning says what a revoke of host, an agent's API, has left of the model turns there.
func turnsWarning(subject lane.Subject, host string, after netgate.API) string {
	switch {
	case subject.Lane == "":
		return "model turns need no entry, and go on; to stop those of a lane: laneward revoke --lane ID " + host
	case !slices.Contains(after.Hosts, host):
		return ""
	case after.Revoked:
		return "the agent can take no more turns; to give them back: laneward allow --lane " + subject.Lane + " " + netgate.EntryThatRestoresTurns(host)
	}
	return "the agent's model turns need no entry, and go on; to stop them too, revoke the host again"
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
