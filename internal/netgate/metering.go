package netgate

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptrace"

	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/netgate/netlog"
)

// isMetered reports whether f leads to the API of an agent whose turns are counted. They are
// counted also where the person has opened the host, and so they are not judged.
func (f *flow) isMetered() bool { return f.turns != nil && f.client.in.inside.Meter != nil }

// A meteredCall is a request that the meter follows. It has a turn or a socket, or is zero.
type meteredCall struct {
	turn   *meter.Turn
	socket *meter.Socket
}

// forwardMetered is forward for a request that may make a model generate.
func (g *Gate) forwardMetered(w http.ResponseWriter, r *http.Request, f *flow) {
	call, ok := meter.CallOf(r)
	if !ok {
		g.forward(w, r, f, meteredCall{})
		return
	}
	in := f.client.in
	if !in.beginMetered() {
		panic(http.ErrAbortHandler)
	}
	defer in.metered.Done()
	if call.IsSocket {
		socket := in.inside.Meter.Socket()
		defer socket.End()
		g.forward(w, r, f, meteredCall{socket: socket})
		return
	}

	var req meter.Request
	done, err := g.turnGuard.Peek(r, &req)
	defer done()
	if why, ok := errors.AsType[*model.Refusal](err); ok {
		refused := refusal{status: why.Status, reason: why.Reason + ", so its tokens could not be counted"}
		g.refuse(w, f.target, refused.of(f.request))
		return
	}
	if err != nil {
		panic(http.ErrAbortHandler) // the client left in the middle of its request
	}
	turn, err := in.inside.Meter.Begin(f.ctx, call, &req)
	if errors.Is(err, meter.ErrOverBudget) {
		g.logOverBudget(f)
		call.RefuseOverBudget(w)
		return
	}
	if err != nil {
		panic(http.ErrAbortHandler) // the client left while it waited
	}
	defer turn.End()
	g.forward(w, r, f, meteredCall{turn: turn})
}

// logOverBudget logs a verdict of its own, since the host is not blocked and no entry would help.
func (g *Gate) logOverBudget(f *flow) { g.log.add(f.target, netlog.Record{Verdict: "over_budget"}) }

// prepare readies the request that goes out.
func (c meteredCall) prepare(out *http.Request) *http.Request {
	if c != (meteredCall{}) {
		meter.AskForReadableReply(out)
	}
	if c.turn == nil {
		return out
	}
	return out.WithContext(httptrace.WithClientTrace(out.Context(), &httptrace.ClientTrace{WroteHeaders: c.turn.Sent}))
}

// watch has the meter read a reply, unless that starts a WebSocket.
func (c meteredCall) watch(reply *http.Response) {
	switch {
	case c.turn != nil:
		c.turn.Watch(reply)
	case c.socket != nil:
		c.socket.WatchRefusal(reply)
	}
}

// unanswered tells the meter that the gate answers in the API's place.
func (c meteredCall) unanswered() {
	if c.turn != nil {
		c.turn.Unanswered()
	}
}

// overBudget is the refusal of a WebSocket message for meter.ErrOverBudget.
var overBudget = &model.Refusal{Status: http.StatusBadRequest, Reason: meter.ErrOverBudget.Error()}

// A socketMeter is a meter.Socket as a model.Watcher.
type socketMeter struct{ socket *meter.Socket }

func (s socketMeter) Hear(fragment []byte, isLast bool) { s.socket.Hear(fragment, isLast) }

func (s socketMeter) Admit(ctx context.Context, message []byte) error {
	err := s.socket.Admit(ctx, message)
	if errors.Is(err, meter.ErrOverBudget) {
		return overBudget
	}
	return err
}
