package meter

import (
	"context"
	"io"
	"net/http"
	"slices"
	"sync"
)

// maxOpenTurns bounds the turns that a Socket remembers. An API answers a few at a time.
const maxOpenTurns = 256

// A Socket meters the turns on one WebSocket of the Responses API. Its methods may be called
// from several goroutines.
type Socket struct {
	meter *Meter

	mu       sync.Mutex
	events   *eventReader
	open     []socketTurn // oldest first
	typical  Request      // stands in for the request of a turn that has none
	asides   int          // the messages about the open turns that the API may yet answer
	refused  *Turn        // reads the reply to the handshake, if that was no upgrade
	hasEnded bool
}

type socketTurn struct {
	*Turn
	stream string
}

// Socket returns a Socket, which the caller must End. A handshake costs nothing, so it is
// never over budget.
func (m *Meter) Socket() *Socket {
	s := &Socket{meter: m}
	s.events = newEventReader(s.take)
	return s
}

// WatchRefusal reads the reply to a handshake that the API did not accept.
func (s *Socket) WatchRefusal(r *http.Response) {
	if r.StatusCode < http.StatusBadRequest {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused = s.meter.handshake()
	s.refused.Watch(r)
}

// Admit is Begin for a whole message from the lane, which is sent on if there is no error.
func (s *Socket) Admit(ctx context.Context, message []byte) error {
	var req Request
	_, _ = req.Write(message)
	switch req.kind {
	case "response.interrupt", "response.cancel":
		s.noteAside()
		return nil
	case "response.steer", "response.inject":
		// These add to a turn in progress, so they must not wait for its end.
		s.noteAside()
		return s.meter.checkBudget()
	}
	turn, err := s.meter.Begin(ctx, Call{}, &req)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasEnded {
		turn.End()
		return io.ErrClosedPipe
	}
	turn.Sent()
	s.typical = Request{model: req.model, size: max(req.size, s.typical.size), continues: true}
	s.remember(socketTurn{turn, req.stream})
	return nil
}

// noteAside notes a message that is about a turn, and starts none.
func (s *Socket) noteAside() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) > 0 {
		s.asides++
	}
}

func (s *Socket) remember(turn socketTurn) {
	if len(s.open) == maxOpenTurns {
		s.end(0)
	}
	s.open = append(s.open, turn)
}

func (s *Socket) end(i int) {
	s.open[i].End()
	s.open = slices.Delete(s.open, i, i+1)
}

// Hear takes the next fragment of a message from the API.
func (s *Socket) Hear(fragment []byte, isLast bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasEnded {
		return
	}
	s.events.scan(fragment)
	if isLast {
		s.events.reset()
	}
}

// take gives an event to its turn.
func (s *Socket) take(e *event) {
	if s.answersAside(e) {
		s.asides = max(s.asides-1, 0)
		return
	}
	i := s.turnOf(e)
	if i < 0 {
		if e.text == 0 && !e.hasUsage && !e.isFailure && e.kind != "response.created" {
			return // news of the connection
		}
		// The API goes on by itself, as after response.steer, or an error ended the wrong turn.
		s.remember(socketTurn{s.meter.unasked(&s.typical), e.stream})
		i = len(s.open) - 1
	}
	s.open[i].take(e)
	if e.endsTurn() {
		s.end(i)
		s.asides = 0
	}
}

// answersAside reports whether e is about an aside. An error that the lane draws with one
// must not make a turn look failed, and so free.
func (s *Socket) answersAside(e *event) bool {
	if _, isAbout := under([]byte(e.kind), "response.interrupt.", "response.steer.", "response.inject."); isAbout {
		return true
	}
	return e.kind == "error" && s.asides > 0 && e.failure.cause() == "" && !e.failure.refusesKey()
}

// turnOf returns the index of the open turn that e belongs to, or -1. The turns of a stream
// are answered in order.
func (s *Socket) turnOf(e *event) int {
	inStream := func(t socketTurn) bool { return t.stream == e.stream }
	mayBeInStream := func(t socketTurn) bool { return t.stream == e.stream || t.stream == "" || e.stream == "" }
	if e.kind == "error" {
		// It is more likely about a turn that is waiting than about one that has been accepted.
		if i := slices.IndexFunc(s.open, func(t socketTurn) bool { return mayBeInStream(t) && !t.streaming }); i >= 0 {
			return i
		}
	}
	if i := slices.IndexFunc(s.open, inStream); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.open, mayBeInStream)
}

// End settles the turns that are still open.
func (s *Socket) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hasEnded = true
	s.events.reset()
	for len(s.open) > 0 {
		s.end(0)
	}
	if s.refused != nil {
		s.refused.End()
	}
}
