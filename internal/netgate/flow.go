package netgate

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// A flow is one HTTP request or tunnel in progress. The Gate tracks flows so that
// Update can close those that a new policy forbids.
type flow struct {
	route
	client *client
	// transport is the connection pool of the policy that admitted the flow. Each policy
	// has its own, so a pooled connection is never reused under a policy that did not
	// check it.
	transport *http.Transport

	ctx    context.Context // cancelled when the flow is revoked or released
	cancel context.CancelFunc
}

var revokedRefusal = &refusal{status: http.StatusGone, reason: "revoked while it was open"}

// admit checks t against the policy, and returns either a flow or a refusal. The
// caller must release the flow.
func (g *Gate) admit(ctx context.Context, c *client, scheme string, t rule.Target) (*flow, *refusal) {
	f := &flow{client: c}
	f.ctx, f.cancel = context.WithCancel(ctx)
	// Read the policy and register the flow under one lock, or Update could miss the flow.
	g.mu.Lock()
	perm := g.policy.permissionFor(t)
	f.transport = g.transport
	g.flows[f] = perm
	g.mu.Unlock()

	var refused *refusal
	if f.route, refused = g.findRoute(f.ctx, scheme, perm); refused != nil {
		g.release(f)
		return nil, refused
	}
	return f, nil
}

// release ends a flow. If the policy changed meanwhile, it also closes the idle
// connections of the old pool.
func (g *Gate) release(f *flow) {
	f.cancel()
	g.mu.Lock()
	delete(g.flows, f)
	outdated := f.transport != g.transport
	g.mu.Unlock()
	if outdated {
		f.transport.CloseIdleConnections()
	}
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
	previousPool := g.transport
	g.transport = g.newTransport()
	revoked := maps.Clone(g.flows)
	maps.DeleteFunc(revoked, func(_ *flow, previousPerm permission) bool {
		return next.permissionFor(previousPerm.target).covers(previousPerm)
	})
	attachments := slices.Collect(maps.Keys(g.attached))
	g.log.forgetBlocked(func(t rule.Target) bool {
		if t.Port == 0 { // a DNS look-up
			return len(next.allowed.Ports(t.Host)) > 0
		}
		return !previous.permissionFor(t).covers(next.permissionFor(t))
	})
	g.mu.Unlock()

	for f, previousPerm := range revoked {
		g.log.refused(previousPerm.target, revokedRefusal)
		f.cancel()
		f.client.Close()
	}
	previousPool.CloseIdleConnections()
	for _, a := range attachments {
		a.applyPolicy()
	}
	return nil
}

// currentPolicy returns the policy in force.
func (g *Gate) currentPolicy() compiledPolicy {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.policy
}
