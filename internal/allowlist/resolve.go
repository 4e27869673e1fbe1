package allowlist

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// Resolved is an allowlist in the form that a gate enforces.
type Resolved struct {
	Policy netgate.Policy
	// Version is the last change of policy that Policy is sure to include.
	Version    int64
	Registries Registries
}

// Resolve expands the subject's list into a gate's policy. Read version from the
// store before settings are loaded, so that a change made in between is not missed.
func (a *Lists) Resolve(ctx context.Context, subject lane.Subject, settings config.Settings, version int64) (Resolved, error) {
	if taken := a.taken.Load(); taken != nil {
		return Resolved{Policy: taken.Resolved.Policy, Version: version, Registries: taken.Resolved.Registries}, nil
	}
	list, err := a.Of(ctx, subject, settings)
	if err != nil {
		return Resolved{}, err
	}
	known := Registries{}
	policy, err := a.policyOf(ctx, subject, settings, known, list)
	known.offerNPMVariable(settings)
	for _, preset := range known.withholdTokens(list) {
		a.Progress.For(subject.Lane).Warn("the lane's tools are not pointed at your registry for %s, whose URL may hold a token; "+
			"to hand it over, review %s, then run `laneward trust`", preset, config.ProjectFile)
	}
	return Resolved{Policy: policy, Version: version, Registries: known}, err
}

// policyOf builds the policy for list. With an error it returns one that lacks the presets that failed.
func (a *Lists) policyOf(ctx context.Context, subject lane.Subject, settings config.Settings, known Registries, list List) (netgate.Policy, error) {
	if taken := a.taken.Load(); taken != nil {
		return taken.Resolved.Policy, nil
	}
	hosts, err := a.Expand(ctx, subject, settings, known, list.Entries)
	// A preset leads to the mirror that the person's own tool uses, so it is trusted whoever lists it.
	presets := slices.DeleteFunc(slices.Clone(list.Entries), func(entry string) bool { return !rule.IsPreset(entry) })
	trusted := known.TrustedHosts(subject, settings, slices.Concat(list.Trusted, presets))
	return netgate.Policy{
		Allowed:  hosts,
		API:      list.API,
		Mirrors:  known.mirrors(presets),
		Private:  settings.PrivateDomains,
		MapHosts: slices.Concat(settings.MapHosts, subject.Spec.MapHosts),
		Untrusted: netgate.Untrusted{
			Entries:  slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(trusted, host) }),
			Private:  settings.CheckoutGrants.PrivateDomains,
			MapHosts: slices.Concat(settings.CheckoutGrants.MapHosts, subject.Spec.MapHosts),
		},
	}, err
}

// Current returns what a lane may reach now. With no id, it returns what a new
// lane of the repository that holds dir could.
func (a *Lists) Current(ctx context.Context, laneID, dir string) (netgate.Policy, error) {
	subject, err := a.Subject(ctx, Scope{Lane: laneID, Dir: dir})
	if err != nil {
		return netgate.Policy{}, err
	}
	if policy, running := a.inForce(ctx, laneID); running {
		return policy, nil
	}
	settings, err := config.LoadReadableFor(a.Dirs, subject)
	if err != nil && laneID == "" {
		return netgate.Policy{}, err // no new lane could start
	} else if err != nil {
		a.Progress.Warn(laneID, unreadableWarning(err))
	}
	for _, warning := range settings.Warnings {
		a.Progress.Warn(laneID, warning)
	}
	resolved, err := a.Resolve(ctx, subject, settings, 0)
	return resolved.Policy, err
}
