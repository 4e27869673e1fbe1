package netgate

import (
	"context"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// A Decision is what a Gate would do with a connection.
type Decision struct {
	Host     string `json:"host"`
	Port     uint16 `json:"port"`
	Allowed  bool   `json:"allowed"`
	Rule     string `json:"rule,omitempty"`      // the entry that matches
	MappedTo string `json:"mapped_to,omitempty"` // the address that a mapping gives
	Reason   string `json:"reason,omitempty"`    // why it is blocked, or allowed but out of reach
	Fix      string `json:"fix,omitempty"`
}

// Check returns what a Gate with these options would decide for a URL, NAME:PORT or
// NAME. It resolves an allowed name in order to check the address, but connects to
// nothing.
func Check(ctx context.Context, o Options, rawURL string) (Decision, error) {
	scheme, t, err := parseURL(rawURL)
	if err != nil {
		return Decision{}, err
	}
	g, err := New(o)
	if err != nil {
		return Decision{}, err
	}
	defer g.Close()
	perm := g.currentPolicy().permissionFor(t)
	d := Decision{Host: t.Host, Port: t.Port, Allowed: true, Rule: perm.rule.String(), MappedTo: perm.mapped}
	if _, refused := g.findRoute(ctx, scheme, perm); refused != nil {
		d.Allowed = refused.failed() // a host that cannot be reached is still allowed
		d.Reason = refused.reason
		d.Fix = refused.fix
	}
	return d, ctx.Err()
}

// parseURL returns a URL's target, and the scheme that the gate would see: "http", or
// "https" for anything that needs a tunnel. Its errors do not quote the URL, which may
// hold a password.
func parseURL(raw string) (scheme string, t rule.Target, err error) {
	const hint = "give a URL, or NAME:PORT"
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") {
		raw = "https://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil {
		return "", t, fault.Input("that is not a URL").Hint(hint)
	}
	if u.Port() == "" && defaultPorts[u.Scheme] == "" {
		return "", t, fault.Input("a %.20s URL needs its port", u.Scheme).Hint(hint)
	}
	if t, err = rule.ParseTarget(hostPortOf(u)); err != nil {
		return "", t, fault.Input("the URL's host: %w", err).Hint(hint)
	}
	if u.Scheme == "http" {
		return "http", t, nil
	}
	return "https", t, nil
}
