package netgate

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// handle serves one request, whether it came to the proxy or inside a tunnel.
func (g *Gate) handle(w http.ResponseWriter, r *http.Request) {
	if !g.beginWork() {
		panic(http.ErrAbortHandler)
	}
	defer g.active.Done()
	g.throttle()
	c := r.Context().Value(clientKey{}).(*client)
	if r.Method == http.MethodConnect && c.tunnel == nil {
		g.serveConnect(w, r, c)
	} else {
		g.serveRequest(w, r, c)
	}
}

// serveRequest is the pipeline of every request that the gate can read. It admits the
// request's target, judges the request, and forwards it. Each request is checked
// separately, even on a reused connection.
func (g *Gate) serveRequest(w http.ResponseWriter, r *http.Request, c *client) {
	scheme, t, refused := targetOf(r, c)
	if refused != nil {
		g.refuse(w, t, refused)
		return
	}
	keepOnlyWebSocketUpgrade(r)
	f, refused := g.admitRequest(r, c, scheme, t)
	if refused != nil {
		g.refuse(w, t, refused)
		return
	}
	defer g.release(f)
	r = r.WithContext(f.ctx)

	if scheme == "https" {
		done, ok := g.tlsRequests.tryAcquire()
		if !ok {
			g.refuse(w, t, busyRefusal)
			return
		}
		defer done()
	}
	if refused := g.judge(f, r); refused != nil {
		g.refuse(w, t, refused.of(f.request))
		return
	}
	if f.grant.isTurn {
		done, refused := g.readTurn(f, r)
		if refused != nil {
			g.refuse(w, t, refused.of(f.request))
			return
		}
		defer done()
	}

	g.log.allowed(t, f.grant.entry)
	defer func() { g.log.closed(t, c.sent.Swap(0), c.received.Swap(0)) }()
	switch {
	case f.mirror != "":
		redirectToMirror(w, r, f.mirror)
	case f.isMetered():
		g.forwardMetered(w, r, f)
	default:
		g.forward(w, r, f, meteredCall{})
	}
}

// keepOnlyWebSocketUpgrade leaves r asking for a WebSocket, in one header, or for no
// upgrade. After any other, such as h2c, further requests would go unchecked.
func keepOnlyWebSocketUpgrade(r *http.Request) {
	if r.Method == http.MethodGet && strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		r.Header.Set("Upgrade", "websocket")
	} else {
		r.Header.Del("Upgrade")
	}
}

// targetOf returns where a request asks to go. Inside TLS that the gate has ended, that
// must be where the tunnel leads.
func targetOf(r *http.Request, c *client) (scheme string, t rule.Target, refused *refusal) {
	// If the request line has a host, net/http has put it in r.Host in place of the Host
	// header.
	origin := &url.URL{Scheme: cmp.Or(r.URL.Scheme, "http"), Host: r.Host}
	if c.tunnel != nil {
		origin.Scheme = "https"
	}
	// An opaque URL would be sent unchanged, and can name another host.
	if defaultPorts[origin.Scheme] == "" || r.URL.Opaque != "" {
		return "", t, malformed("the URL is neither http nor https")
	}
	t, err := rule.ParseTarget(hostPortOf(origin))
	if c.tunnel != nil && t != c.tunnel.target {
		misdirected := forbidden("the Host header differs from the allowed name", "have the client connect to the host that it names")
		return "", c.tunnel.target, misdirected.of(rule.RequestOf(r))
	}
	if err != nil {
		return "", t, malformed(err.Error())
	}
	return origin.Scheme, t, nil
}
