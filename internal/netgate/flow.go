package netgate

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/netgate/swap"
)

// A flow is one HTTP request or tunnel in progress. The Gate tracks flows so that
// Update can close those that a new policy forbids.
type flow struct {
	route
	client  *client
	scheme  string     // how the origin is reached; a tunnel counts as "https"
	secrets swap.Bound // those that are bound to the target
	// pool holds the connections of the policy that admitted the flow. Each policy has
	// its own, so a pooled connection is never reused under a policy that did not check it.
	pool *pool

	// These are zero for a tunnel.
	request     rule.Request
	grant       grant
	multiplexed bool // other requests may share the client's connection

	ctx    context.Context // cancelled when the flow is revoked or released
	cancel context.CancelFunc
}

var revokedRefusal = &refusal{status: http.StatusGone, reason: "revoked while it was open"}

// admitTunnel checks t against the policy, and returns either a flow or a refusal. The
// caller must release the flow.
func (g *Gate) admitTunnel(c *client, t rule.Target) (*flow, *refusal) {
	f := g.register(c.ctx, c, "https", t, nil)
	if refused := g.findRoute(f.ctx, f.scheme, &f.route); refused != nil {
		g.release(f)
		return nil, refused
	}
	return f, nil
}

// admitRequest is admitTunnel for one request. It checks the method and path too.
func (g *Gate) admitRequest(r *http.Request, c *client, scheme string, t rule.Target) (f *flow, refused *refusal) {
	f = g.register(r.Context(), c, scheme, t, r)
	switch {
	case f.grant == grant{}:
		refused = g.ungranted(f.permission, r)
	case c.tunnel != nil && f.leadsAsFarAs(c.tunnel.permission):
		f.addrs, f.proxy = c.tunnel.addrs, c.tunnel.proxy // saves a look-up for each request
	default:
		refused = g.findRoute(f.ctx, scheme, &f.route)
	}
	if refused != nil {
		g.release(f)
		return nil, refused
	}
	return f, nil
}

// register starts a flow for the request r, or for a tunnel if r is nil. The flow has
// its permission, but no addresses yet.
func (g *Gate) register(ctx context.Context, c *client, scheme string, t rule.Target, r *http.Request) *flow {
	f := &flow{client: c, scheme: scheme, secrets: g.opts.Swap.At(t, c.isAgent)}
	f.ctx, f.cancel = context.WithCancel(ctx)
	// Read the policy and register the flow under one lock, or Update could miss the flow.
	g.mu.Lock()
	defer g.mu.Unlock()
	f.permission = g.policy.permissionFor(t, c.isAgent)
	f.pool = g.pool
	if r != nil {
		f.request = rule.RequestOf(r)
		f.grant = f.grantFor(scheme, r)
		f.multiplexed = r.ProtoMajor >= 2
	}
	g.flows[f] = true
	return f
}

// release ends a flow. If the policy changed meanwhile, it also closes the idle
// connections of the old pool.
func (g *Gate) release(f *flow) {
	f.cancel()
	g.mu.Lock()
	delete(g.flows, f)
	outdated := f.pool != g.pool
	g.mu.Unlock()
	if outdated {
		f.pool.CloseIdleConnections()
	}
}

// survives reports whether f may go on under a new policy.
func (f *flow) survives(policy compiledPolicy) bool {
	next := policy.permissionFor(f.target, f.client.isAgent)
	switch {
	case f.request == rule.Request{}:
		return next.covers(f.permission)
	case f.grant == grant{}:
		return true // it is being refused already
	case !next.leadsAsFarAs(f.permission):
		return false
	case f.grant.isTurn:
		return next.isOpen() || next.turns != nil && (next.turns.Search || !f.turns.Search)
	}
	return next.allowsByRule(f.request)
}

// Update replaces the policy. By the time it returns, it has closed every request and
// tunnel that the new policy would refuse. If the policy is invalid, nothing changes.
func (g *Gate) Update(policy Policy) error {
	next, err := policy.compile()
	if err != nil {
		return err
	}
	if !g.beginWork() {
		return nil
	}
	defer g.active.Done()

	g.mu.Lock()
	previous := g.policy
	g.policy = next
	previousPool := g.pool
	g.pool = g.newPool()
	revoked := slices.DeleteFunc(slices.Collect(maps.Keys(g.flows)), func(f *flow) bool { return f.survives(next) })
	attachments := slices.Collect(maps.Keys(g.attached))
	g.log.notePolicyChange(func(t rule.Target, req rule.Request) bool {
		return allowsMore(previous, next, t, req, true) || allowsMore(previous, next, t, req, false)
	})
	g.mu.Unlock()

	for _, f := range revoked {
		g.log.refused(f.target, revokedRefusal)
		f.cancel()
		if !f.multiplexed {
			f.client.Close()
		}
	}
	previousPool.CloseIdleConnections()
	for _, a := range attachments {
		a.applyPolicy()
	}
	return nil
}

// allowsMore reports whether the next policy may lift the previous one's refusal of req,
// or of t as a whole if req is zero.
func allowsMore(previous, next compiledPolicy, t rule.Target, req rule.Request, isAgent bool) bool {
	if t.Port == 0 { // a DNS look-up, or a connection to an unknown port
		before := previous.ports(t.Host, isAgent)
		return slices.ContainsFunc(next.ports(t.Host, isAgent), func(port uint16) bool { return !slices.Contains(before, port) })
	}
	before, after := previous.permissionFor(t, isAgent), next.permissionFor(t, isAgent)
	return !before.covers(after) || req != rule.Request{} && !before.allowsByRule(req) && after.allowsByRule(req)
}

// currentPolicy returns the policy in force.
func (g *Gate) currentPolicy() compiledPolicy {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.policy
}
