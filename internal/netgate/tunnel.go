package netgate

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/relay"
)

const connectReply = "HTTP/1.1 200 Connection established\r\n\r\n"

// serveConnect takes a CONNECT request's connection over from net/http, and tunnels
// it.
func (g *Gate) serveConnect(w http.ResponseWriter, r *http.Request, c *client) {
	_, buffer, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	early, _ := buffer.Peek(buffer.Reader.Buffered())
	c.unread = slices.Concat(early, c.unread)

	t, err := rule.ParseTarget(r.URL.Host)
	if err != nil {
		g.refuseRaw(c, t, malformed(err.Error()))
		c.Close()
		return
	}
	g.serveTunnel(c, t, func(refused *refusal) {
		if refused != nil {
			g.refuseRaw(c, t, refused)
		} else {
			_, _ = io.WriteString(c, connectReply)
		}
	})
}

// serveTunnel checks and serves a connection that is meant for t. It calls reply at
// most once: with the refusal, or with nil before it writes anything else to c.
func (g *Gate) serveTunnel(c *client, t rule.Target, reply func(*refusal)) {
	perm := g.currentPolicy().permissionFor(t, c.isAgent)
	if perm.allowed() && !perm.anyProtocol() && t.Port == 80 {
		// Serve plain HTTP request by request, so that each Host header is checked. In a raw
		// tunnel it could name any site that shares the address.
		reply(nil)
		g.serveConn(c)
		return
	}

	f, refused := g.admitTunnel(c, t)
	if refused != nil {
		reply(refused)
		c.Close()
		return
	}
	defer g.release(f)
	if f.mustInspect() {
		reply(nil)
		g.inspect(f)
		return
	}
	defer c.Close()
	g.log.allowed(t, f.rules[0].String())
	origin, err := g.dialRoute(f.ctx, f.route)
	if err != nil {
		if f.ctx.Err() == nil {
			reply(connectionFailure(f.route, err))
		}
		return
	}
	defer origin.Close()
	defer context.AfterFunc(f.ctx, func() { origin.Close() })()
	reply(nil)
	g.relayTunnel(f, origin)
}

// relayTunnel copies in both directions until both have ended, with no time limit. The
// origin may send at once, but the client's first bytes must pass checkFirstBytes.
func (g *Gate) relayTunnel(f *flow, origin net.Conn) {
	c := f.client
	// finish half-closes dst after a copy that ended cleanly. After an error it closes
	// both connections.
	finish := func(dst net.Conn, err error) {
		if err != nil || closeWrite(dst) != nil {
			c.Close()
			origin.Close()
		}
	}
	// Both copies use c.Conn and not the client wrapper, so that they can use splice(2).
	received := make(chan int64)
	go func() {
		n, err := relay.Copy(c.Conn, origin)
		finish(c.Conn, err)
		received <- n
	}()

	var sent int64
	if refused := g.peekFirstBytes(f); refused != nil {
		g.log.refused(f.target, refused)
		finish(origin, net.ErrClosed)
	} else {
		opening, err := origin.Write(c.unread)
		c.unread = nil
		if err == nil {
			sent, err = relay.Copy(origin, c.Conn)
		}
		sent += int64(opening)
		finish(origin, err)
	}
	g.log.closed(f.target, sent, <-received)
}

// peekFirstBytes runs checkFirstBytes, and puts the bytes back for the next Read.
func (g *Gate) peekFirstBytes(f *flow) *refusal {
	var opening bytes.Buffer
	refused := g.checkFirstBytes(io.TeeReader(f.client, &opening), f.route)
	f.client.unread = append(opening.Bytes(), f.client.unread...)
	if refused != nil && f.ctx.Err() != nil {
		refused = &refusal{status: http.StatusGone, reason: "closed before the TLS hello was complete"}
	}
	return refused
}
