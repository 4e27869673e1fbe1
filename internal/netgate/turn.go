package netgate

import (
	"errors"
	"io"
	"net/http"

	"github.com/laneward/laneward/internal/netgate/model"
)

const fixVendorSearch = `set "vendor_search": true in your own config.json`

// readTurn reads the body of a model turn, and refuses one that would make the API
// reach another server. Call done once the request has been forwarded.
func (g *Gate) readTurn(f *flow, r *http.Request) (done func(), refused *refusal) {
	// Compressed WebSocket frames could not be read.
	r.Header.Del("Sec-WebSocket-Extensions")
	done, err := g.turnGuard.Read(*f.turns, r)
	if err == nil {
		return done, nil
	}
	if why, ok := errors.AsType[*model.Refusal](err); ok {
		return nil, g.turnRefusal(f, why)
	}
	panic(http.ErrAbortHandler) // the client left in the middle of its request
}

// readWebSocketTurns makes the gate read each message that the lane sends after reply,
// if that starts a WebSocket.
func (g *Gate) readWebSocketTurns(f *flow, call meteredCall, reply *http.Response) {
	origin, isConnection := reply.Body.(io.ReadWriteCloser)
	if reply.StatusCode != http.StatusSwitchingProtocols || !isConnection {
		return
	}
	opts := model.SocketOptions{Refused: func(why *model.Refusal) { g.logRefusedMessage(f, why) }}
	if f.grant.isTurn {
		opts.Terms = f.turns
	}
	if call.socket != nil {
		opts.Watcher = socketMeter{call.socket}
	}
	reply.Body = g.turnGuard.WebSocket(f.ctx, origin, opts)
}

func (g *Gate) logRefusedMessage(f *flow, why *model.Refusal) {
	switch {
	case why == overBudget:
		g.logOverBudget(f)
	case f.grant.isTurn:
		g.log.refused(f.target, g.turnRefusal(f, why).of(f.request))
	default: // the host is open already, so no entry would help
		g.log.refused(f.target, malformed(why.Reason).of(f.request))
	}
}

func (g *Gate) turnRefusal(f *flow, why *model.Refusal) *refusal {
	refused := g.needsPlainEntry(why.Reason, f.permission)
	refused.status = why.Status
	if why.Search {
		refused.fix = fixVendorSearch
	}
	return refused
}
