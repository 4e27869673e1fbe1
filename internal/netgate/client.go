package netgate

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/accept"
)

// A client is a connection from the lane. It holds one of the Gate's slots until it is closed.
type client struct {
	net.Conn
	ctx            context.Context // ends when its container is detached
	unread         []byte          // taken from Conn, and not yet used
	sent, received atomic.Int64
	release        func()
}

// clientKey finds the client in a request's context.
type clientKey struct{}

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

func closeWrite(c net.Conn) error {
	if half, ok := c.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return c.Close()
}

// limitedListener hands out clients while the Gate has slots, and turns the rest away.
type limitedListener struct {
	net.Listener
	gate       *Gate
	ctx        context.Context // the clients'
	speaksHTTP bool
}

func (l limitedListener) Accept() (net.Conn, error) {
	c, err := l.accept()
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (l limitedListener) accept() (*client, error) {
	g := l.gate
	for {
		conn, err := accept.Listener(l.Listener).Accept()
		if err != nil {
			return nil, err
		}
		select {
		case g.slots <- struct{}{}:
			stop := context.AfterFunc(l.ctx, func() { conn.Close() })
			return &client{Conn: conn, ctx: l.ctx, release: sync.OnceFunc(func() { stop(); <-g.slots })}, nil
		default:
			l.turnAway(conn)
		}
	}
}

const pause = 10 * time.Millisecond

// turnAway refuses a connection over the limit. It holds up the accept loop on
// purpose, so that a flood waits in the lane's own backlog.
func (l limitedListener) turnAway(conn net.Conn) {
	defer conn.Close()
	time.Sleep(pause)
	no := &refusal{
		status: http.StatusServiceUnavailable,
		reason: fmt.Sprintf("the lane already has %d connections open", maxConnections),
	}
	if !l.speaksHTTP {
		l.gate.journal.refused(rule.Target{}, no)
		return
	}
	_ = conn.SetDeadline(time.Now().Add(pause))
	_, _ = conn.Read(make([]byte, 4096)) // closing on an unread request would reset the connection
	_ = conn.SetDeadline(time.Now().Add(pause))
	l.gate.refuseRaw(conn, rule.Target{}, no)
}

// oneClient is a listener that yields a single connection.
type oneClient struct {
	*client
	taken bool
}

func (l *oneClient) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.client, nil
}

func (l *oneClient) Addr() net.Addr { return l.LocalAddr() }
func (l *oneClient) Close() error   { return nil }
