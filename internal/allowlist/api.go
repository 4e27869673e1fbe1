package allowlist

import (
	"cmp"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// apiOf returns what the agent of a subject may send to its API. It is zero if the
// gate knows no API of the agent's.
func apiOf(subject lane.Subject, settings config.Settings, changes []lane.PolicyChange) netgate.API {
	api := endpointOf(subject.Spec, settings)
	if api.Kind == "" {
		return api
	}
	api.Search = settings.VendorSearch
	// Only an entry that the person wrote for that very host widens the API. A
	// repository's, a bundle's, a wildcard or the domain of --secret does not.
	var configured []string
	if subject.Pin == nil {
		configured = settings.TrustedDomains()
	}
	namesAPI := func(entry string) bool {
		r, err := rule.Parse(entry)
		return err == nil && !r.Wildcard && r.Host == api.Host
	}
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
		case isWholeAPI(api, change.Entry):
			listed := lane.AllowedEntries(configured, subject.Spec.Allow, changes[:i])
			api.Revoked = !slices.Contains(listed, change.Entry)
		}
	}
	return api
}

// endpointOf returns where a lane's API is. A lane that remembers no endpoint has its agent's usual one.
func endpointOf(spec lane.Spec, settings config.Settings) netgate.API {
	e := spec.Endpoint
	if e.URL == "" || e.Agent != spec.Agent {
		provider := settings.Agents.Named(spec.Agent).UsualProvider()
		if provider == nil {
			return netgate.API{}
		}
		e = lane.Endpoint{API: provider.API, URL: provider.URL}
	}
	base, err := model.ParseBaseURL(e.URL)
	if err != nil {
		return netgate.API{} // the usual provider needs a gateway or a region
	}
	server := base.InLane().Server
	api := netgate.API{
		Kind: e.API, Host: server.Host, Port: server.Port, Base: cmp.Or(base.Path, "/"),
		Private: e.Gateway, Bypassed: e.Bypassed,
	}
	if base.IsLocal() {
		api.Local = base.String()
	}
	return api
}

// isWholeAPI reports whether entry is the host of api, with or without its port.
func isWholeAPI(api netgate.API, entry string) bool {
	return entry == api.Host || api.IsOpenedBy(entry)
}

// turnsWarning says what a revoke of entry has left of the model turns there. It returns "" if entry is no agent's API.
func turnsWarning(subject lane.Subject, settings config.Settings, entry string, after netgate.API) string {
	switch {
	case subject.Lane == "" && settings.Agents.IsAPIHost(entry):
		return "model turns need no entry, and go on; to stop those of a lane: laneward revoke --lane ID " + entry
	case !isWholeAPI(after, entry):
		return ""
	case after.Revoked:
		return "the agent can take no more turns; to give them back: laneward allow --lane " + subject.Lane + " " + after.EntryThatRestoresTurns()
	}
	return "the agent's model turns need no entry, and go on; to stop them too, revoke the host again"
}

// opensAnAPI reports whether entry lets an agent send anything to api, or to a vendor that api does not stand in for.
func opensAnAPI(api netgate.API, settings config.Settings, entry string) bool {
	r, err := rule.Parse(entry)
	isVendors := err == nil && r.IsPlain() && !r.Wildcard && settings.Agents.IsAPIHost(r.Host)
	return api.IsOpenedBy(entry) || isVendors && !slices.Contains(api.Bypassed, r.Host)
}

// OpenAPIWarning is the warning for an entry that lets an agent send anything to its API.
func OpenAPIWarning(entry string) string {
	return "the entry " + entry + " opens all of that API, through which an agent can send the repository anywhere; " +
		"its model turns need no entry"
}
