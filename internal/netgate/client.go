package netgate

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/accept"
)

// A client is a connection from the lane. It counts towards maxConnections until it is
// closed.
type client struct {
	net.Conn
	in             *attachment     // its container
	ctx            context.Context // cancelled when its container is detached
	unread         []byte          // already read from Conn; Read returns these bytes first
	sent, received atomic.Int64    // bytes that the lane has sent and received
	release        func()          // frees the connection slot, and closes closed
	closed         chan struct{}
	isAgent        bool  // its container runs the agent
	tunnel         *flow // set once the gate has ended the TLS of a tunnel on this connection
}

// clientKey is the key of the *client in a request's context.
type clientKey struct{}

// contextOfClient returns the context that the requests on conn start from.
func contextOfClient(server context.Context, conn net.Conn) context.Context {
	c, isPlain := conn.(*client)
	var ctx context.Context
	if isPlain {
		ctx = c.ctx
	} else {
		c = conn.(*tls.Conn).NetConn().(*client)
		ctx = c.tunnel.ctx
	}
	// Without this, ReverseProxy would end a reply that the origin has cut short as if it were whole.
	ctx = context.WithValue(ctx, http.ServerContextKey, server.Value(http.ServerContextKey))
	return context.WithValue(ctx, clientKey{}, c)
}

func (c *client) Read(p []byte) (int, error) {
	if len(c.unread) > 0 {
		n := copy(p, c.unread)
		c.unread = c.unread[n:]
		return n, nil
	}
	n, err := c.Conn.Read(p)
	c.sent.Add(int64(n))
	return n, err
}

func (c *client) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.received.Add(int64(n))
	return n, err
}

func (c *client) CloseWrite() error { return closeWrite(c.Conn) }

func (c *client) Close() error {
	defer c.release()
	return c.Conn.Close()
}

// closeWrite half-closes c, or closes it fully if it cannot be half-closed.
func closeWrite(c net.Conn) error {
	if half, ok := c.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// A limitedListener accepts clients while the Gate has fewer than maxConnections, and
// rejects the rest.
type limitedListener struct {
	net.Listener
	in         *attachment
	speaksHTTP bool // a rejected client gets an HTTP error
}

func (l limitedListener) Accept() (net.Conn, error) {
	c, err := l.accept()
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (l limitedListener) accept() (*client, error) {
	for {
		conn, err := accept.Listener(l.Listener).Accept()
		if err != nil {
			return nil, err
		}
		freeSlot, ok := l.in.connections.tryAcquire()
		if !ok {
			l.reject(conn)
			continue
		}
		c := &client{Conn: conn, in: l.in, ctx: l.in.ctx, closed: make(chan struct{}), isAgent: l.in.inside.IsAgent}
		stop := context.AfterFunc(c.ctx, func() { conn.Close() })
		c.release = sync.OnceFunc(func() {
			stop()
			freeSlot()
			close(c.closed)
		})
		return c, nil
	}
}

const rejectDelay = 10 * time.Millisecond

// reject refuses a connection that is over the limit. It blocks the accept loop on
// purpose, so that a flood of connections queues in the lane's own backlog.
func (l limitedListener) reject(conn net.Conn) {
	defer conn.Close()
	time.Sleep(rejectDelay)
	refused := &refusal{
		status: http.StatusServiceUnavailable,
		reason: fmt.Sprintf("the lane already has %d connections open", maxConnections),
	}
	if !l.speaksHTTP {
		l.in.log.refused(rule.Target{}, refused)
		return
	}
	_ = conn.SetDeadline(time.Now().Add(rejectDelay))
	_, _ = conn.Read(make([]byte, 4096)) // closing on an unread request would reset the connection
	_ = conn.SetDeadline(time.Now().Add(rejectDelay))
	l.in.refuseRaw(conn, rule.Target{}, refused)
}

// serveConn has the gate's server answer the requests on conn, and close it after the
// last. It does not wait for that.
func (g *Gate) serveConn(conn net.Conn) {
	_ = g.server.Serve(&singleConnListener{Conn: conn}) // it fails at the second Accept
}

// A singleConnListener is a listener that returns one connection, so that an
// http.Server can serve a client that is already connected.
type singleConnListener struct {
	net.Conn
	taken bool
}

func (l *singleConnListener) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.Conn, nil
}

func (l *singleConnListener) Addr() net.Addr { return l.LocalAddr() }
func (l *singleConnListener) Close() error   { return nil }
