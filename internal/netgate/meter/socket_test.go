package meter

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// converse plays messages on a new Socket, and ends it. Those of the lane begin with ">", and
// the API's come in fragments of random sizes.
func converse(t *testing.T, m *Meter, seed uint64, messages ...string) {
	t.Helper()
	s := m.Socket()
	defer s.End()
	random := rand.New(rand.NewPCG(seed, 0))
	for _, message := range messages {
		if sent, ok := strings.CutPrefix(message, ">"); ok {
			if err := s.Admit(t.Context(), []byte(sent)); err != nil {
				t.Fatal(err)
			}
			continue
		}
		for message != "" {
			n := 1 + random.IntN(len(message))
			s.Hear([]byte(message[:n]), n == len(message))
			message = message[n:]
		}
	}
}

func create(fields ...string) string {
	return ">" + ask("gpt", append(fields, `"type":"response.create"`)...)
}

func inStream(id, event string) string { return `{"stream_id":"` + id + `",` + event[1:] }

func TestTheTurnsOfASocketAreCounted(t *testing.T) {
	const badRequest = `{"type":"error","status":400,"error":{"type":"invalid_request_error"}}`
	for name, test := range map[string]struct {
		messages []string
		want     Tokens
	}{
		"one after another": {
			[]string{create(), responseCreated, responseDelta, responseDone, `{"type":"codex.rate_limits"}`, create(), responseDone},
			usual.plus(usual),
		},
		"a hang-up costs the stored context too": {
			[]string{create(), responseDone, create(`"previous_response_id":"r1"`), responseCreated, responseDelta},
			usual.plus(Tokens{Input: askedInput + usual.spent(), Output: 4}),
		},
		"one stream does not settle another": {
			[]string{create(`"stream_id":"a"`), create(`"stream_id":"b"`), inStream("a", responseDelta), inStream("b", responseDone)},
			usual.plus(Tokens{Input: askedInput, Output: 4}),
		},
		"a bad turn does not end a good one": {
			[]string{create(), responseCreated, create(`"stream_id":"?"`), badRequest},
			Tokens{Input: askedInput},
		},
		"nor does a bad interrupt": {
			[]string{create(), responseCreated, `>{"type":"response.interrupt"}`, badRequest},
			Tokens{Input: askedInput},
		},
		"nor an interrupt that fails": {
			[]string{create(), responseDelta, `>{"type":"response.interrupt"}`, `{"type":"response.interrupt.failed","error":{"code":"x"}}`, responseDone},
			usual,
		},
		"a cancelled turn does not take in the next": {
			[]string{create(), strings.Replace(responseDone, "completed", "cancelled", 1), create(), responseDone, create(), responseDone},
			usual.plus(usual).plus(usual),
		},
		"nor a steer that fails": {
			[]string{create(), responseDelta, `>{"type":"response.steer"}`, `{"type":"response.steer.failed","error":{"code":"x"}}`, responseDone},
			usual,
		},
		"a turn that the API starts": {
			[]string{create(), `>{"type":"response.steer"}`, responseDone, responseCreated, responseDelta, responseDone},
			usual.plus(usual),
		},
		"more turns than are remembered": {
			strings.Split(strings.Repeat(create()+"\n", maxOpenTurns+5), "\n"),
			Tokens{Input: (maxOpenTurns + 5) * askedInput},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				m := newMeter(Unlimited)
				converse(t, m, seed, test.messages...)
				wantTokens(t, m, byModel{"gpt": test.want})
				if m.reserved != 0 {
					t.Errorf("%d tokens are still reserved", m.reserved)
				}
			}
		})
	}
}

func TestAnErrorOnASocketIsALimit(t *testing.T) {
	m := newMeter(Unlimited)
	converse(t, m, 0, create(), `{"type":"error","status":429,"error":{"type":"tokens"},"headers":{"retry-after":30}}`)
	if got := m.Reading(); got.ByModel != nil || got.Limit == nil || *got.Limit != (Limit{RateLimit, noon, noon.Add(30 * time.Second)}) {
		t.Errorf("got %+v with %+v", got, got.Limit)
	}
	converse(t, m, 0, create(), responseDone)
	if got := m.Reading().Limit; got != nil {
		t.Errorf("after an answer: %+v", got)
	}
}

func TestOnlyAnInterruptPassesOverBudget(t *testing.T) {
	s := newMeter(0).Socket()
	defer s.End()
	for kind, want := range map[string]error{"create": ErrOverBudget, "steer": ErrOverBudget, "unknown": ErrOverBudget, "interrupt": nil} {
		if err := s.Admit(t.Context(), []byte(`{"type":"response.`+kind+`"}`)); !errors.Is(err, want) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}
