package netgate

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/laneward/laneward/internal/netgate/swap"
)

// swapIfTLS serves a tunnel that may carry only TLS, to a host that has a secret. It
// checks the hello and then calls swapSecrets.
func (g *Gate) swapIfTLS(f *flow) {
	isTLS, refused := g.peekFirstBytes(f)
	if refused == nil && isTLS {
		g.swapSecrets(f)
		return
	}
	if refused != nil {
		g.log.refused(f.target, refused)
	}
	g.log.closed(f.target, 0, 0)
}

// swapSecrets hands a connection to the Swapper, which terminates its TLS and replaces
// placeholders with secrets. The hello must have been checked, and still be unread.
func (g *Gate) swapSecrets(f *flow) {
	c := f.client
	c.sent.Store(int64(len(c.unread)))
	c.received.Store(0)
	g.opts.Swap.Serve(f.ctx, c, swap.Origin{
		Target: f.target,
		Dial: func(ctx context.Context) (net.Conn, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(f.ctx, cancel)()
			origin, err := g.dialRoute(ctx, f.route)
			if err == nil {
				return origin, nil
			}
			refused := connectionFailure(f.route, err)
			if ctx.Err() == nil {
				g.log.refused(f.target, refused)
			}
			return nil, errors.New(refused.reason)
		},
		Refused: func(reason string) {
			g.throttle()
			g.log.refused(f.target, &refusal{status: http.StatusMisdirectedRequest, reason: reason})
		},
	})
	g.log.closed(f.target, c.sent.Load(), c.received.Load())
}
