package netgate

import (
	"slices"

	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// A permission is everything that a policy says about one target, for one container.
type permission struct {
	target rule.Target
	// rules are the entries that apply to the target. Plain ones come first.
	rules []rule.Rule
	// turns is set if the target is the agent's API, which takes model turns whatever rules say.
	turns *model.Terms
	// isAPI says that the target's host is that of the agent's API, whoever asks.
	isAPI bool
	// restoredBy is set if the agent asks, and its API is revoked. It is the entry that undoes that.
	restoredBy string
	// closed is set if the agent asks for a vendor that its API stands in for.
	closed *refusal

	private bool           // the target may have a private address
	mapped  string         // the address to dial in its place
	local   *model.BaseURL // the server on this machine that mapped leads to, if the target is its name in the lane
	mirror  string         // the URL that its requests are redirected to; it is then never dialled

	// These are true if the target would have a private address allowed, or a mapping,
	// were its entry trusted. They choose the wording of a refusal.
	privateWithheld, mappingWithheld bool
}

func (p compiledPolicy) permissionFor(t rule.Target, isAgent bool) permission {
	var perm permission
	if isAgent && p.api.governs(t.Host) {
		perm = p.apiPermission(t)
	} else {
		perm = p.withMirror(p.listedPermission(t))
	}
	perm.isAPI = t.Host == p.api.Host
	perm.rules = plainFirst(perm.rules)
	return perm
}

// listedPermission is the permission that the allowlist gives.
func (p compiledPolicy) listedPermission(t rule.Target) permission {
	private, mapped := p.forTrusted.lookup(t)
	trusted := permission{target: t, rules: p.trusted.Rules(t), private: private, mapped: mapped}
	untrusted := p.untrustedPermission(t)
	switch {
	case !trusted.allowed():
		untrusted.privateWithheld = private && !untrusted.private
		untrusted.mappingWithheld = mapped != "" && untrusted.mapped == ""
		return untrusted
	case untrusted.leadsAsFarAs(trusted):
		trusted.rules = append(trusted.rules, untrusted.rules...)
	}
	// Otherwise the repository's entries are left out. They would add methods and paths
	// at an address that only the person's entries may reach.
	return trusted
}

// untrustedPermission is the permission that the repository's entries give by themselves.
func (p compiledPolicy) untrustedPermission(t rule.Target) permission {
	perm := permission{target: t, rules: p.untrusted.Rules(t)}
	if !perm.allowed() {
		return perm
	}
	perm.private, perm.mapped = p.forUntrusted.lookup(t)
	// The repository names this exact host, so the person's settings for the exact name apply.
	if !perm.rules[0].Wildcard {
		privateRule, hasPrivateRule := p.forTrusted.private.Match(t)
		perm.private = perm.private || hasPrivateRule && !privateRule.Wildcard
		_, perm.mapped = p.forTrusted.lookup(t)
	}
	return perm
}

// plainFirst orders rules so that the first allows the most: plain ones with a port,
// other plain ones, and then the rest.
func plainFirst(rules []rule.Rule) []rule.Rule {
	rank := func(r rule.Rule) int {
		switch {
		case r.IsPlain() && r.Port != 0:
			return 0
		case r.IsPlain():
			return 1
		}
		return 2
	}
	slices.SortStableFunc(rules, func(a, b rule.Rule) int { return rank(a) - rank(b) })
	return rules
}

// ports returns the ports of host for which permissionFor allows anything.
func (p compiledPolicy) ports(host string, isAgent bool) []uint16 {
	if isAgent && p.api.governs(host) {
		return p.api.ports(host)
	}
	ports := append(p.trusted.Ports(host), p.untrusted.Ports(host)...)
	if p.mirrors[host] != "" {
		ports = append(ports, mirrorPorts...)
	}
	return ports
}

// allowed reports whether the target may be sent anything at all.
func (perm permission) allowed() bool { return len(perm.rules) > 0 || perm.turns != nil }

// isOpen reports whether a plain entry allows every request.
func (perm permission) isOpen() bool { return len(perm.rules) > 0 && perm.rules[0].IsPlain() }

// anyProtocol reports whether a plain entry has a port. Other entries allow only HTTP and TLS.
func (perm permission) anyProtocol() bool { return perm.isOpen() && perm.rules[0].Port != 0 }

// isReadOnly reports whether the entries allow no method but GET and HEAD.
func (perm permission) isReadOnly() bool {
	return !slices.ContainsFunc(perm.rules, func(r rule.Rule) bool { return !slices.Contains([]string{"GET", "HEAD", "GET,HEAD"}, r.Methods) })
}

// allowsByRule reports whether one of the entries allows req.
func (perm permission) allowsByRule(req rule.Request) bool {
	_, ok := rule.FirstAllowing(perm.rules, req)
	return ok
}

// leadsAsFarAs reports whether perm allows its target at every address that other does.
func (perm permission) leadsAsFarAs(other permission) bool {
	return perm.allowed() && perm.mapped == other.mapped && perm.mirror == other.mirror && (perm.private || !other.private)
}

// covers reports whether perm allows every connection that other does. It does not
// compare methods and paths.
func (perm permission) covers(other permission) bool {
	if !other.allowed() {
		return true
	}
	return perm.leadsAsFarAs(other) && (perm.isOpen() || !other.isOpen()) && (perm.anyProtocol() || !other.anyProtocol())
}
