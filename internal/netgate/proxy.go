package netgate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// handle serves one request to the proxy.
func (g *Gate) handle(w http.ResponseWriter, r *http.Request) {
	if !g.beginWork() {
		panic(http.ErrAbortHandler)
	}
	defer g.active.Done()
	g.throttle()
	c := r.Context().Value(clientKey{}).(*client)
	if r.Method == http.MethodConnect {
		g.serveConnect(w, r, c)
	} else {
		g.serveHTTP(w, r, c)
	}
}

func malformed(reason string) *refusal {
	return &refusal{status: http.StatusBadRequest, reason: reason}
}

// serveHTTP checks and forwards one plain HTTP request. Each request is checked
// separately, even on a reused connection.
func (g *Gate) serveHTTP(w http.ResponseWriter, r *http.Request, c *client) {
	// If the request line has a host, net/http has put it in r.Host in place of the Host
	// header.
	origin := &url.URL{Scheme: cmp.Or(r.URL.Scheme, "http"), Host: r.Host}
	if defaultPorts[origin.Scheme] == "" || r.URL.Opaque != "" {
		g.refuse(w, rule.Target{}, malformed("the URL is neither http nor https"))
		return
	}
	t, err := rule.ParseTarget(hostPortOf(origin))
	if err != nil {
		g.refuse(w, t, malformed(err.Error()))
		return
	}
	f, refused := g.admit(r.Context(), c, origin.Scheme, t)
	if refused != nil {
		g.refuse(w, t, refused)
		return
	}
	defer g.release(f)
	if f.proxy != nil && strings.EqualFold(r.Method, http.MethodTrace) {
		g.refuse(w, t, &refusal{status: http.StatusMethodNotAllowed, reason: "TRACE would echo the host's proxy login"})
		return
	}
	g.log.allowed(f.route)
	defer func() { g.log.closed(t, c.sent.Swap(0), c.received.Swap(0)) }()
	g.forward(w, r, origin.Scheme, f)
}

// flowKey is the key of the *flow in a forwarded request's context.
type flowKey struct{}

// forward sends an admitted request to its origin, and copies the reply to w.
func (g *Gate) forward(w http.ResponseWriter, r *http.Request, scheme string, f *flow) {
	rt := f.route
	// After any other upgrade, such as h2c, further requests would go unchecked.
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		r.Header.Del("Upgrade")
	}
	w.Header()["Content-Type"] = nil // or net/http would guess one
	proxy := httputil.ReverseProxy{
		Transport:     f.transport,
		FlushInterval: -1,
		ErrorLog:      discardLog,
		Rewrite: func(req *httputil.ProxyRequest) {
			host := strings.TrimSuffix(rt.target.String(), ":"+defaultPorts[scheme])
			req.Out.URL.Scheme, req.Out.URL.Host, req.Out.Host = scheme, host, host
			req.Out.URL.RawQuery = req.In.URL.RawQuery // ReverseProxy drops what it cannot parse
		},
		ModifyResponse: func(resp *http.Response) error {
			if rt.proxy != nil && resp.StatusCode == http.StatusProxyAuthRequired {
				return proxyError(resp.StatusCode)
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() != nil {
				panic(http.ErrAbortHandler) // the client left; the origin is not to blame
			}
			g.refuse(w, rt.target, connectionFailure(rt, err))
		},
	}
	proxy.ServeHTTP(w, r.WithContext(context.WithValue(f.ctx, flowKey{}, f)))
}

// newTransport returns a transport that dials the checked addresses of a request's
// route, never the host in its URL.
func (g *Gate) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			return r.Context().Value(flowKey{}).(*flow).proxy, nil
		},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			// Dial under the flow's context. ctx outlives a client that has left and freed its
			// slot, so a lane could otherwise pile up dials without limit.
			f := ctx.Value(flowKey{}).(*flow)
			return g.dial(f.ctx, f.addrs)
		},
		MaxIdleConns:           64,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    dialTimeout,
		MaxResponseHeaderBytes: 4 * maxHeaderBytes,
		DisableCompression:     true,
	}
}

// refuse logs a refusal and sends it as the HTTP reply.
func (g *Gate) refuse(w http.ResponseWriter, t rule.Target, refused *refusal) {
	g.log.refused(t, refused)
	http.Error(w, refused.message(t), refused.status)
}

// refuseRaw is refuse for a connection that net/http does not manage. It repeats the
// message in the status line, because that is all that most clients show of a failed
// CONNECT.
func (g *Gate) refuseRaw(w io.Writer, t rule.Target, refused *refusal) {
	g.log.refused(t, refused)
	msg := refused.message(t)
	fmt.Fprintf(w, "HTTP/1.1 %d %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s\n",
		refused.status, msg, len(msg)+1, msg)
}
