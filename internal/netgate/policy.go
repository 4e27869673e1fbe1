package netgate

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// Policy says what a lane may reach. The zero value denies everything.
type Policy struct {
	Allowed  []string // allowed_domains, with presets expanded
	Private  []string // entries that may resolve to private addresses; they must be allowed too
	MapHosts []string // NAME:PORT=ADDRESS:PORT; the last one for a name counts

	Untrusted Untrusted
}

// Untrusted is the part of a policy that a repository asks for and that the person has
// not accepted with `laneward trust`.
//
// A target that only these entries allow uses the Private and MapHosts given here. It
// uses those of the Policy only if both the repository's entry and the person's name
// the host without a wildcard. That keeps a repository from exploring the person's
// private network.
type Untrusted struct {
	Entries           []string // a subset of Policy.Allowed
	Private, MapHosts []string
}

// A compiledPolicy is a Policy, parsed for matching.
type compiledPolicy struct {
	allowed, trusted rule.Set
	// forTrusted applies to a target that trusted matches, and forUntrusted to any other.
	forTrusted, forUntrusted exceptions
}

// exceptions let a name lead to an address that the gate would otherwise not dial: a
// private one, or one from map_hosts.
type exceptions struct {
	private rule.Set
	mapped  map[string]string
}

func (p Policy) compile() (r compiledPolicy, err error) {
	if r.allowed, err = rule.NewSet(p.Allowed); err != nil {
		return compiledPolicy{}, err
	}
	untrusted := make(map[string]bool)
	for _, entry := range p.Untrusted.Entries {
		untrusted[entry] = true
	}
	trusted := slices.DeleteFunc(slices.Clone(p.Allowed), func(entry string) bool { return untrusted[entry] })
	if r.trusted, err = rule.NewSet(trusted); err != nil {
		return compiledPolicy{}, err
	}
	if r.forTrusted, err = newExceptions(p.Private, p.MapHosts); err != nil {
		return compiledPolicy{}, err
	}
	if r.forUntrusted, err = newExceptions(p.Untrusted.Private, p.Untrusted.MapHosts); err != nil {
		return compiledPolicy{}, err
	}
	return r, nil
}

func newExceptions(private, mapHosts []string) (e exceptions, err error) {
	if e.private, err = rule.NewSet(private); err != nil {
		return exceptions{}, err
	}
	e.mapped = make(map[string]string)
	for _, s := range mapHosts {
		m, err := rule.ParseMapping(s)
		if err != nil {
			return exceptions{}, err
		}
		e.mapped[m.From] = m.To
	}
	return e, nil
}

// lookup returns whether t may have a private address, and the address that it is
// mapped to, or "".
func (e exceptions) lookup(t rule.Target) (private bool, mapped string) {
	_, private = e.private.Match(t)
	return private, e.mapped[t.String()]
}

// A permission is everything that a policy says about one target.
type permission struct {
	target  rule.Target
	allowed bool
	rule    rule.Rule
	private bool   // the target may have a private address
	mapped  string // the address to dial in its place

	// These are true if the target would have a private address allowed, or a mapping,
	// were its entry trusted. They choose the wording of a refusal.
	privateWithheld, mappingWithheld bool
}

func (r compiledPolicy) permissionFor(t rule.Target) permission {
	perm := permission{target: t}
	perm.rule, perm.allowed = r.allowed.Match(t)
	perm.allowed = perm.allowed && perm.rule.IsPlain()
	if !perm.allowed {
		return perm
	}
	private, mapped := r.forTrusted.lookup(t)
	if _, trusted := r.trusted.Match(t); trusted {
		perm.private, perm.mapped = private, mapped
		return perm
	}
	perm.private, perm.mapped = r.forUntrusted.lookup(t)
	// The repository names this exact host, so the person's settings for the exact name apply.
	if !perm.rule.Wildcard {
		privateRule, hasPrivateRule := r.forTrusted.private.Match(t)
		perm.private = perm.private || hasPrivateRule && !privateRule.Wildcard
		perm.mapped = mapped
	}
	perm.privateWithheld = private && !perm.private
	perm.mappingWithheld = mapped != "" && perm.mapped == ""
	return perm
}

// anyProtocol reports whether the entry has a port. An entry without one allows only
// HTTP and TLS.
func (perm permission) anyProtocol() bool { return perm.rule.Port != 0 }

// covers reports whether perm allows every connection that other does.
func (perm permission) covers(other permission) bool {
	if !other.allowed {
		return true
	}
	return perm.allowed &&
		perm.mapped == other.mapped &&
		(perm.private || !other.private) &&
		(perm.anyProtocol() || !other.anyProtocol())
}

// A route is the permission to reach a target, with the addresses to dial for it.
type route struct {
	permission
	addrs []string // the only addresses that may be dialled
	proxy *url.URL // if set, addrs holds the address of this proxy of the host's
}

// A refusal says why the gate did not relay a request. The lane reads it, so it must
// hold no address of the host's network, and no text from the lane except a normalised
// name.
type refusal struct {
	status int // the HTTP status; only 403, a refusal by the policy, is listed by Gate.Blocked
	reason string
	fix    string
	entry  string // the allowlist entry that fix adds, if that is what it does
}

// reasonUnlisted is a value of the log's format, by which Traffic.Unlisted knows such a refusal. Do not reword it.
const reasonUnlisted = "not in allowed_domains"

func forbidden(reason, fix string) *refusal {
	return &refusal{status: http.StatusForbidden, reason: reason, fix: fix}
}

// notAllowed is a refusal that adding entry to the allowlist would lift.
func (g *Gate) notAllowed(reason, entry string) *refusal {
	return &refusal{status: http.StatusForbidden, reason: reason, fix: g.allowCommand(entry), entry: entry}
}

func unreachable(reason string) *refusal {
	return &refusal{status: http.StatusBadGateway, reason: reason}
}

// failed reports whether the target was allowed but could not be reached.
func (r *refusal) failed() bool { return r.status == http.StatusBadGateway }

// message explains the refusal of t in one line.
func (r *refusal) message(t rule.Target) string {
	verb, what := "blocked", "a request"
	if r.failed() {
		verb = "could not reach"
	}
	if t.Host != "" {
		what = t.String()
	}
	msg := fmt.Sprintf("Laneward %s %s: %s", verb, what, r.reason)
	if r.fix != "" {
		msg += ". To allow it: " + r.fix
	}
	return msg
}

// allowCommand returns the command that adds entry to the allowlist.
func (g *Gate) allowCommand(entry string) string {
	if entry[0] == '[' { // a shell would take an IPv6 address for a pattern
		entry = "'" + entry + "'"
	}
	if g.opts.Everywhere {
		return "laneward allow --everywhere " + entry
	}
	if g.opts.Lane == "" {
		return "laneward allow " + entry
	}
	return fmt.Sprintf("laneward allow --lane %s %s", g.opts.Lane, entry)
}

// SetAgentActive tells the Gate whether the containers that are attached from now on run
// the agent. Only those can use the agent's own API key.
func (g *Gate) SetAgentActive(isAgent bool) { g.opts.Swap.SetAgentActive(isAgent) }

// findRoute returns the route to a target, or a refusal. It never resolves a name that
// is not allowed. The route holds the addresses that were checked, so a different DNS
// answer later cannot redirect the connection.
//
// It cannot check the address to which the host's proxy resolves a name.
func (g *Gate) findRoute(ctx context.Context, scheme string, perm permission) (route, *refusal) {
	rt := route{permission: perm}
	t := perm.target
	if !perm.allowed {
		return route{}, g.notAllowed(reasonUnlisted, t.Entry())
	}
	// Do not fall back to the public address: the person has mapped this name elsewhere.
	if perm.mappingWithheld {
		return route{}, g.notAllowed("your map_hosts has it, but only the repository's wildcard allows it, without `laneward trust`", t.Entry())
	}
	if perm.mapped != "" {
		if g.mapsToHub(ctx, perm.mapped) {
			return route{}, hubRefusal
		}
		rt.addrs = []string{perm.mapped}
		return rt, nil
	}

	rt.proxy = g.hostProxy.forTarget(scheme, t)
	timeout := dialTimeout
	if rt.proxy != nil {
		timeout = 2 * time.Second // behind a proxy, outside names often do not resolve
	}
	found := g.lookup(ctx, t.Host, timeout)
	if g.isHub(found, t.Port) {
		return route{}, hubRefusal
	}
	usable := found
	if !perm.private {
		own, err := g.opts.OwnAddrs()
		if err != nil {
			return route{}, unreachable("the host's own addresses cannot be listed")
		}
		usable = slices.DeleteFunc(slices.Clone(found), func(a netip.Addr) bool { return isPrivate(a, own) })
	}
	// A proxy chooses among the addresses itself, so all of them must pass.
	if len(usable) < len(found) && (len(usable) == 0 || rt.proxy != nil) {
		if perm.privateWithheld {
			return route{}, g.notAllowed("its address is private, and only the repository allows it, without `laneward trust`", t.Entry())
		}
		return route{}, forbidden("its address is private or the host's own",
			fmt.Sprintf("add %q to private_domains in your own config.json", t.Entry()))
	}
	switch {
	case rt.proxy != nil:
		rt.addrs = []string{hostPortOf(rt.proxy)}
	case len(usable) == 0:
		return route{}, unreachable("the name does not resolve")
	default:
		for _, a := range usable {
			rt.addrs = append(rt.addrs, netip.AddrPortFrom(a.Unmap(), t.Port).String())
		}
	}
	return rt, nil
}

// lookup returns host's addresses, or none.
func (g *Gate) lookup(ctx context.Context, host string, timeout time.Duration) []netip.Addr {
	if a, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{a}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	addrs, err := g.opts.Resolve(ctx, host)
	if err != nil {
		return nil
	}
	return addrs
}
