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

// Check decides a URL, NAME:PORT or NAME as a Gate with these options would. It
// resolves an allowed name, to judge its address, and connects to nothing.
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
	granted := g.policy().grant(t)
	d := Decision{Host: t.Host, Port: t.Port, Allowed: true, Rule: granted.rule.String(), MappedTo: granted.mapped}
	if _, no := g.decide(ctx, scheme, granted); no != nil {
		d.Allowed, d.Reason, d.Fix = no.failed(), no.reason, no.fix
	}
	return d, ctx.Err()
}

// parseURL returns the scheme by which the gate would see a URL. Its errors do
// not quote the URL, which may hold a password.
func parseURL(raw string) (scheme string, t rule.Target, err error) {
	const hint = "give a URL, or NAME:PORT"
	if raw = strings.TrimSpace(raw); !strings.Contains(raw, "://") {
		raw = "https://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil {
		return "", t, fault.Input("that is not a URL").Hint(hint)
	}
	if u.Port() == "" && defaultPorts[u.Scheme] == "" {
		return "", t, fault.Input("a %.20s URL needs its port", u.Scheme).Hint(hint)
	}
	if t, err = rule.ParseTarget(address(u)); err != nil {
		return "", t, fault.Input("the URL's host: %w", err).Hint(hint)
	}
	if u.Scheme == "http" {
		return "http", t, nil
	}
	return "https", t, nil
}
