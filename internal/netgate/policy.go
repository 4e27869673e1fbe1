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

// Untrusted is the part of a policy that a repository asks for and the person
// has not accepted. A target that only these entries allow gets this Private
// and MapHosts, and the policy's only where no wildcard is involved on either
// side, so that a repository cannot roam the person's network.
type Untrusted struct {
	Entries           []string // among Policy.Allowed
	Private, MapHosts []string
}

type rules struct {
	allowed, trusted rule.Set
	// The exceptions for a target that trusted matches, and for any other.
	forTrusted, forOthers exceptions
}

// exceptions lead a name to an address that the gate would otherwise not dial.
type exceptions struct {
	private rule.Set
	mapped  map[string]string
}

func (p Policy) compile() (r rules, err error) {
	if r.allowed, err = rule.NewSet(p.Allowed); err != nil {
		return rules{}, err
	}
	untrusted := make(map[string]bool)
	for _, entry := range p.Untrusted.Entries {
		untrusted[entry] = true
	}
	trusted := slices.DeleteFunc(slices.Clone(p.Allowed), func(entry string) bool { return untrusted[entry] })
	if r.trusted, err = rule.NewSet(trusted); err != nil {
		return rules{}, err
	}
	if r.forTrusted, err = newExceptions(p.Private, p.MapHosts); err != nil {
		return rules{}, err
	}
	if r.forOthers, err = newExceptions(p.Untrusted.Private, p.Untrusted.MapHosts); err != nil {
		return rules{}, err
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

func (e exceptions) of(t rule.Target) (private bool, mapped string) {
	_, private = e.private.Match(t)
	return private, e.mapped[t.String()]
}

// A grant is all that a policy says about one target.
type grant struct {
	target  rule.Target
	allowed bool
	rule    rule.Rule
	private bool   // it may have a private address
	mapped  string // the address to dial in its place

	// What it would have if its entry were trusted.
	privateWithheld, mappingWithheld bool
}

func (r rules) grant(t rule.Target) grant {
	g := grant{target: t}
	if g.rule, g.allowed = r.allowed.Match(t); !g.allowed {
		return g
	}
	private, mapped := r.forTrusted.of(t)
	if _, trusted := r.trusted.Match(t); trusted {
		g.private, g.mapped = private, mapped
		return g
	}
	g.private, g.mapped = r.forOthers.of(t)
	if !g.rule.Wildcard { // the repository names this very host, so it gets what the person set for this very name
		optIn, optedIn := r.forTrusted.private.Match(t)
		g.private = g.private || optedIn && !optIn.Wildcard
		g.mapped = mapped
	}
	g.privateWithheld = private && !g.private
	g.mappingWithheld = mapped != "" && g.mapped == ""
	return g
}

func (g grant) anyProtocol() bool { return g.rule.Port != 0 }

// covers reports whether g admits every connection that other does.
func (g grant) covers(other grant) bool {
	return !other.allowed || g.allowed && g.mapped == other.mapped &&
		(g.private || !other.private) && (g.anyProtocol() || !other.anyProtocol())
}

// A route is permission to reach a target, and the way there.
type route struct {
	grant
	addrs []string // the only addresses that may be dialled
	proxy *url.URL // the host's proxy, if that is what addrs holds
}

// A refusal is why the gate does not carry a request. The lane reads it, so it
// holds no address of the host's network, and no text of the lane's but a
// normalised name.
type refusal struct {
	status int // 403 when the policy refuses, so that the summary lists it
	reason string
	fix    string
}

const unlisted = "not in allowed_domains"

func forbidden(reason, fix string) *refusal { return &refusal{http.StatusForbidden, reason, fix} }
func unreachable(reason string) *refusal    { return &refusal{http.StatusBadGateway, reason, ""} }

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

func (g *Gate) allowCommand(entry string) string {
	if entry[0] == '[' { // a shell would take an IPv6 address for a pattern
		entry = "'" + entry + "'"
	}
	if g.opts.Lane == "" {
		return "laneward allow " + entry
	}
	return fmt.Sprintf("laneward allow --lane %s %s", g.opts.Lane, entry)
}

// ServeAgent says whether the containers that are attached from now on are the
// agent's. Only those can use the agent's own key.
func (g *Gate) ServeAgent(isAgent bool) { g.opts.Swap.ServeAgent(isAgent) }

// decide returns the route to a target. It resolves no name that is not allowed, and
// the route holds the very addresses that it checked, so a second DNS answer
// changes nothing. It cannot see what the host's proxy resolves a name to.
func (g *Gate) decide(ctx context.Context, scheme string, granted grant) (route, *refusal) {
	rt, t := route{grant: granted}, granted.target
	if !granted.allowed {
		return route{}, forbidden(unlisted, g.allowCommand(t.Entry()))
	}
	// Not its public address either, which is not where the person sends this name.
	if granted.mappingWithheld {
		return route{}, forbidden("your map_hosts has it, but only the repository's wildcard allows it, without `laneward trust`", g.allowCommand(t.Entry()))
	}
	if granted.mapped != "" {
		if g.mapsToHub(ctx, granted.mapped) {
			return route{}, toHub
		}
		rt.addrs = []string{granted.mapped}
		return rt, nil
	}

	rt.proxy = g.hostProxy.pick(scheme, t)
	timeout := dialTimeout
	if rt.proxy != nil {
		timeout = 2 * time.Second // behind a proxy, outside names often do not resolve
	}
	found := g.lookup(ctx, t.Host, timeout)
	if g.isHub(found, t.Port) {
		return route{}, toHub
	}
	usable := found
	if !granted.private {
		own, err := g.opts.OwnAddrs()
		if err != nil {
			return route{}, unreachable("the host's own addresses cannot be listed")
		}
		usable = slices.DeleteFunc(slices.Clone(found), func(a netip.Addr) bool { return isPrivate(a, own) })
	}
	// A proxy chooses among the addresses itself, so all of them must pass.
	if len(usable) < len(found) && (len(usable) == 0 || rt.proxy != nil) {
		if granted.privateWithheld {
			return route{}, forbidden("its address is private, and only the repository allows it, without `laneward trust`", g.allowCommand(t.Entry()))
		}
		return route{}, forbidden("its address is private or the host's own",
			fmt.Sprintf("add %q to private_domains in your own config.json", t.Entry()))
	}
	switch {
	case rt.proxy != nil:
		rt.addrs = []string{address(rt.proxy)}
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
