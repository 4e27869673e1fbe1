package netgate

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/relay"
)

const established = "HTTP/1.1 200 Connection established\r\n\r\n"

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
	g.carry(c, t, func(no *refusal) {
		if no != nil {
			g.refuseRaw(c, t, no)
		} else {
			_, _ = io.WriteString(c, established)
		}
	})
}

// carry takes over a connection that is meant for t. It calls reply once, with
// the refusal, or with nil before anything else is written.
func (g *Gate) carry(c *client, t rule.Target, reply func(*refusal)) {
	if granted := g.policy().grant(t); granted.allowed && !granted.anyProtocol() && t.Port == 80 {
		// Reading plain HTTP as requests checks each Host header, which could
		// otherwise name any site that shares the address.
		reply(nil)
		_ = g.server.Serve(&oneClient{client: c})
		return
	}
	defer c.Close()

	p, no := g.admit(c.ctx, c, "https", t)
	if no != nil {
		reply(no)
		return
	}
	defer g.release(p)
	g.journal.allowed(p.route)
	if g.opts.Swap.Covers(t) && !p.anyProtocol() { // only TLS can follow, so the swap does the dialling
		reply(nil)
		g.swapOnly(p)
		return
	}
	origin, err := g.open(p.ctx, p.route)
	if err != nil {
		if p.ctx.Err() == nil {
			reply(failure(p.route, err))
		}
		return
	}
	defer origin.Close()
	defer context.AfterFunc(p.ctx, func() { origin.Close() })()
	reply(nil)
	g.tunnel(p, origin)
}

// tunnel copies both ways until both have ended, with no time limit. The origin
// may speak at once; the client's first bytes wait for checkOpening.
func (g *Gate) tunnel(p *pass, origin net.Conn) {
	c := p.client
	// finish passes a clean end on as a half-close. Anything else ends both directions.
	finish := func(dst net.Conn, err error) {
		if err != nil || closeWrite(dst) != nil {
			c.Close()
			origin.Close()
		}
	}
	// Both copies are between the bare connections, so that they can use splice.
	var swapping atomic.Bool
	received := make(chan int64)
	go func() {
		n, err := relay.Copy(c.Conn, origin)
		if !swapping.Load() {
			finish(c.Conn, err)
		}
		received <- n
	}()

	var sent int64
	switch isTLS, no := g.inspect(p); {
	case no != nil:
		g.journal.refused(p.target, no)
		finish(origin, net.ErrClosed)
	case isTLS && g.opts.Swap.Covers(p.target):
		swapping.Store(true)
		origin.Close()
		<-received
		g.swap(p)
		return
	default:
		opening, err := origin.Write(c.unread)
		if c.unread = nil; err == nil {
			sent, err = relay.Copy(origin, c.Conn)
		}
		sent += int64(opening)
		finish(origin, err)
	}
	g.journal.closed(p.target, sent, <-received)
}

// inspect checks the client's first bytes and leaves them unread.
func (g *Gate) inspect(p *pass) (isTLS bool, no *refusal) {
	var opening bytes.Buffer
	no = g.checkOpening(io.TeeReader(p.client, &opening), p.route)
	p.client.unread = append(opening.Bytes(), p.client.unread...)
	if no != nil && p.ctx.Err() != nil {
		no = &refusal{status: http.StatusGone, reason: "closed before the TLS hello was complete"}
	}
	return opening.Len() > 0 && isRecord(opening.Bytes()[0]), no
}
