package netgate

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"
)

// maxOverTLS limits the requests that the gate forwards over TLS at one time, and
// separately its TLS connections to origins. maxConnections is not enough: HTTP/2
// allows maxStreams requests on each, and a handshake outlives a cancelled request.
const maxOverTLS = 512

var (
	errBusy     = errors.New("too many connections to origins")
	busyRefusal = &refusal{
		status: http.StatusServiceUnavailable,
		reason: fmt.Sprintf("the lane already has %d requests or connections open to hosts whose requests are judged", maxOverTLS),
	}
)

// flowKey is the key of the *flow in a forwarded request's context.
type flowKey struct{}

// A pool holds the connections to origins.
type pool struct {
	origins *http.Transport
	// local has those to a gateway on this machine. Kept apart, none is reused for another target of the same name.
	local *http.Transport
}

func (g *Gate) newPool() *pool { return &pool{origins: g.newTransport(), local: g.newTransport()} }

// CloseIdleConnections closes those that no request is using.
func (p *pool) CloseIdleConnections() {
	p.origins.CloseIdleConnections()
	p.local.CloseIdleConnections()
}

// RoundTrip sends r, which has a flow in its context. A request for the lane's name of a server
// on this machine goes out under that server's own name, and without TLS if the server has none.
func (p *pool) RoundTrip(r *http.Request) (*http.Response, error) {
	local := r.Context().Value(flowKey{}).(*flow).local
	if local == nil {
		return p.origins.RoundTrip(r)
	}
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, r.Host = local.Scheme, local.Host(), local.Host()
	return p.local.RoundTrip(r)
}

// newTransport returns one that dials the checked addresses of a request's route,
// never the host in its URL. It sets no time limit on a reply, because a model may
// think for minutes.
func (g *Gate) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) {
			if f := r.Context().Value(flowKey{}).(*flow); f.scheme == "http" {
				return f.proxy, nil
			}
			return nil, nil //nolint:nilnil // no proxy: dialRoute makes the tunnel itself
		},
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			// Dial under the flow's context. ctx outlives a client that has left and freed its
			// slot, so a lane could otherwise pile up dials without limit.
			f := ctx.Value(flowKey{}).(*flow)
			if f.scheme == "http" {
				return g.dial(f.ctx, f.addrs)
			}
			return g.dialForTLS(f)
		},
		TLSClientConfig:        &tls.Config{RootCAs: g.opts.Roots},
		TLSHandshakeTimeout:    dialTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 20}, // limits what is buffered for a lane that does not read
		MaxIdleConns:           maxOverTLS / 2,
		MaxIdleConnsPerHost:    maxStreams,
		IdleConnTimeout:        90 * time.Second,
		ExpectContinueTimeout:  time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		DisableCompression:     true,
	}
}

// dialForTLS opens a connection that counts towards maxOverTLS, and closes with the Gate.
func (g *Gate) dialForTLS(f *flow) (net.Conn, error) {
	release, ok := g.tlsOrigins.tryAcquire()
	if !ok {
		f.pool.CloseIdleConnections()
		if release, ok = g.tlsOrigins.tryAcquire(); !ok {
			return nil, errBusy
		}
	}
	conn, err := g.dialRoute(f.ctx, f.route)
	if err != nil {
		release()
		return nil, err
	}
	stop := context.AfterFunc(g.ctx, func() { conn.Close() })
	return closeHookConn{conn, func() {
		stop()
		release()
	}}, nil
}

// A closeHookConn calls afterClose when it is closed, which shows that net/http has
// finished with it.
type closeHookConn struct {
	net.Conn
	afterClose func()
}

func (c closeHookConn) Close() error {
	defer c.afterClose()
	return c.Conn.Close()
}
