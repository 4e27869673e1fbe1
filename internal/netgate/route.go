package netgate

import (
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"time"
)

// A route is the permission to reach a target, with the addresses to dial for it.
type route struct {
	permission
	addrs []string // the only addresses that may be dialled
	proxy *url.URL // if set, addrs holds the address of this proxy of the host's
}

// findRoute gives rt the addresses for its permission, or returns a refusal. It never
// resolves a name that is not allowed. The route keeps the addresses that were checked,
// so a different DNS answer later cannot redirect the connection.
//
// It cannot check the address to which the host's proxy resolves a name.
func (g *Gate) findRoute(ctx context.Context, scheme string, rt *route) *refusal {
	perm, t := rt.permission, rt.target
	if !perm.allowed() {
		return g.unlisted(perm)
	}
	if perm.mirror != "" {
		return nil
	}
	// Do not fall back to the public address: the person has mapped this name elsewhere.
	if perm.mappingWithheld {
		return g.notAllowed("your map_hosts has it, but only the repository's wildcard allows it, without `laneward trust`", t.Entry())
	}
	if perm.mapped != "" {
		if g.mapsToHub(ctx, perm.mapped) {
			return hubRefusal
		}
		rt.addrs = []string{perm.mapped}
		return nil
	}

	rt.proxy = g.hostProxy.forTarget(scheme, t)
	timeout := dialTimeout
	if rt.proxy != nil {
		timeout = 2 * time.Second // behind a proxy, outside names often do not resolve
	}
	found := g.lookup(ctx, t.Host, timeout)
	if g.isHub(found, t.Port) {
		return hubRefusal
	}
	usable := found
	if !perm.private {
		own, err := g.opts.OwnAddrs()
		if err != nil {
			return unreachable("the host's own addresses cannot be listed")
		}
		usable = slices.DeleteFunc(slices.Clone(found), func(a netip.Addr) bool { return isPrivate(a, own) })
	}
	// A proxy chooses among the addresses itself, so all of them must pass.
	if len(usable) < len(found) && (len(usable) == 0 || rt.proxy != nil) {
		if perm.privateWithheld {
			return g.notAllowed("its address is private, and only the repository allows it, without `laneward trust`", t.Entry())
		}
		return forbidden("its address is private or the host's own",
			fmt.Sprintf("add %q to private_domains in your own config.json", t.Entry()))
	}
	switch {
	case rt.proxy != nil:
		rt.addrs = []string{hostPortOf(rt.proxy)}
	case len(usable) == 0:
		return unreachable("the name does not resolve")
	default:
		for _, a := range usable {
			rt.addrs = append(rt.addrs, netip.AddrPortFrom(a.Unmap(), t.Port).String())
		}
	}
	return nil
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
