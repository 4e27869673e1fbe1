package netgate

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// A Decision is what a Gate would do with a request.
type Decision struct {
	Host string `json:"host"`
	Port uint16 `json:"port"`
	// Method and Path are set if the decision depends on them.
	Method    string `json:"method,omitempty"`
	Path      string `json:"path,omitempty"`
	ModelTurn bool   `json:"model_turn,omitempty"` // it is for the agent alone, and its body will be read
	Allowed   bool   `json:"allowed"`
	Rule      string `json:"rule,omitempty"`      // the entry that matches
	MappedTo  string `json:"mapped_to,omitempty"` // the address that a mapping gives
	Mirror    string `json:"mirror,omitempty"`    // the URL below which the request is redirected
	Reason    string `json:"reason,omitempty"`    // why it is blocked, or allowed but out of reach
	Fix       string `json:"fix,omitempty"`
}

// Check returns what a Gate with these options would decide for the agent's request to
// a URL, NAME:PORT or NAME. It resolves an allowed name in order to check the address,
// but connects to nothing.
func Check(ctx context.Context, o Options, method, rawURL string) (Decision, error) {
	r, t, err := parseRequest(method, rawURL)
	if err != nil {
		return Decision{}, err
	}
	g, err := New(o)
	if err != nil {
		return Decision{}, err
	}
	defer g.Close()

	rt, req := route{permission: g.currentPolicy().permissionFor(t, true)}, rule.RequestOf(r)
	granted := rt.grantFor(r.URL.Scheme, r)
	d := Decision{Host: t.Host, Port: t.Port, Allowed: true, Rule: granted.entry, ModelTurn: granted.isTurn, MappedTo: rt.mapped, Mirror: rt.mirror}
	if rt.allowed() && !rt.isOpen() {
		d.Method, d.Path = req.Method, req.Path
	}
	var refused *refusal
	if granted == (grant{}) {
		refused = g.ungranted(rt.permission, r)
	} else if refused = g.checkDisguise(rt.permission, r); refused == nil {
		refused = g.findRoute(ctx, r.URL.Scheme, &rt)
	}
	if refused != nil {
		d.Allowed = refused.failed() // a host that cannot be reached is still allowed
		d.Reason = refused.reason
		d.Fix = refused.fix
	}
	return d, ctx.Err()
}

// parseRequest returns the request for a URL, and its target. The scheme is the one that
// the gate would see: "http", or "https" for anything that needs a tunnel. Its errors
// do not quote the URL, which may hold a password.
func parseRequest(method, raw string) (r *http.Request, t rule.Target, err error) {
	const hint = "give a URL, or NAME:PORT"
	raw = strings.TrimSpace(raw)
	if !strings.Contains(raw, "://") {
		raw = "https://" + raw
	}
	u, err := url.Parse(raw)
	if err != nil {
		return nil, t, fault.Input("that is not a URL").Hint(hint)
	}
	if u.Port() == "" && defaultPorts[u.Scheme] == "" {
		return nil, t, fault.Input("a %.20s URL needs its port", u.Scheme).Hint(hint)
	}
	if t, err = rule.ParseTarget(hostPortOf(u)); err != nil {
		return nil, t, fault.Input("the URL's host: %w", err).Hint(hint)
	}
	if u.Scheme != "http" {
		u.Scheme = "https"
	}
	return &http.Request{Method: method, URL: u, Host: u.Host, Header: http.Header{}}, t, nil
}
