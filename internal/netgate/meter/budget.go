package meter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
)

// ErrOverBudget is the error for a turn that comes after the allowance is spent. The agent reads
// its text, which avoids the words by which agents know a full context or a rate limit.
var ErrOverBudget = errors.New("this lane's budget is spent, and the person is being asked for more")

// leastReserved is the output that is reserved for an answer, unless its request asks for more. It is
// what a large model may write when a request names no limit. A lower limit is not believed, since
// it may be in a field that the API ignores.
const leastReserved = 128_000

// Begin admits a call, whose body has been written to req. The caller must End the Turn.
//
// The figures of a turn come at its end, so many calls at once could pass the allowance many
// times over. Each turn therefore reserves what it may use, and Begin waits while the
// reservations would spend the allowance. It fails with ErrOverBudget, or when ctx ends.
func (m *Meter) Begin(ctx context.Context, call Call, req *Request) (*Turn, error) {
	for {
		turn, freed, err := m.tryBegin(call, req)
		if turn != nil || err != nil {
			return turn, err
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryBegin returns a Turn, or an error, or a channel that tells when to try again.
func (m *Meter) tryBegin(call Call, req *Request) (*Turn, <-chan struct{}, error) {
	defer m.lock()()
	if err := m.refuseIfSpent(); err != nil {
		return nil, nil, err
	}
	if m.spent+m.reserved >= m.allowance {
		return nil, m.freed, nil
	}
	return m.reserve(call, req), nil, nil
}

// checkBudget returns ErrOverBudget if the allowance is spent.
func (m *Meter) checkBudget() error {
	defer m.lock()()
	return m.refuseIfSpent()
}

// refuseIfSpent is checkBudget for a caller that holds the lock.
func (m *Meter) refuseIfSpent() error {
	if m.spent < m.allowance {
		return nil
	}
	m.overBudget = true
	return ErrOverBudget
}

// unasked returns a Turn for an answer that the API has begun without a request of its own.
func (m *Meter) unasked(like *Request) *Turn {
	defer m.lock()()
	return m.reserve(Call{}, like)
}

// handshake returns a Turn that costs nothing, to read the refusal of a WebSocket.
func (m *Meter) handshake() *Turn {
	defer m.lock()()
	return &Turn{meter: m, standing: m.standingOf(anyModel)}
}

// reserve returns a new Turn. The caller holds the lock.
func (m *Meter) reserve(call Call, req *Request) *Turn {
	turn := &Turn{meter: m, began: m.tick(), asked: cmp.Or(call.model, req.model), input: estimate(req.size)}
	if req.continues {
		turn.input = min(turn.input+m.longest, maxFigure)
	}
	turn.standing = m.standingOf(turn.asked)
	turn.standing.largest = max(turn.standing.largest, turn.input)
	m.largest = max(m.largest, turn.input)
	turn.reserved = turn.input + max(req.maxOutput, leastReserved)*max(req.answers, 1)
	m.reserved += turn.reserved
	return turn
}

// release gives back what a turn has reserved. The caller holds the lock.
func (m *Meter) release(turn *Turn) {
	m.reserved -= turn.reserved
	close(m.freed)
	m.freed = make(chan struct{})
}

// RefuseOverBudget answers the call with ErrOverBudget, in the shape of its API's own errors.
// The status is 400, since Codex tries again after any other.
func (c Call) RefuseOverBudget(w http.ResponseWriter) {
	var shape string
	switch c.dialect {
	case anthropic:
		shape = `{"type":"error","error":{"type":"invalid_request_error","message":%q}}`
	case openAI:
		shape = `{"error":{"type":"invalid_request_error","code":"lane_budget_spent","param":null,"message":%q}}`
	case gemini:
		shape = `{"error":{"code":400,"status":"FAILED_PRECONDITION","message":%q}}`
	case bedrock:
		shape = `{"message":%q}`
		w.Header().Set("X-Amzn-Errortype", "ValidationException")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(http.StatusBadRequest)
	fmt.Fprintf(w, shape, "laneward: "+ErrOverBudget.Error()) // printable ASCII, which Go and JSON quote alike
}
