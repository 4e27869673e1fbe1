package agent

import (
	"io"
	"strings"
	"testing"
)

func TestOutcome(t *testing.T) {
	const (
		tooLong = `{"type":"error","error":{"name":"ContextOverflowError"}}` + "\n"
		stop    = `{"type":"step_finish","part":{"reason":"stop"}}` + "\n"
	)
	for _, tt := range []struct {
		agent, events string
		want          Outcome
	}{
		{"claude", `{"type":"system","subtype":"init","session_id":"a-1"}`, Outcome{Session: "a-1"}},
		{"claude", `{"type":"result","subtype":"success","total_cost_usd":0.5}`, Outcome{CostUSD: 0.5, CostOfSession: true}},
		{"claude", `{"type":"result","subtype":"success","is_error":true}`, Outcome{GaveUp: true}},
		{"claude", `{"type":"result","total_cost_usd":"NaN"}`, Outcome{}},
		{"claude", `{"type":"result","total_cost_usd":-1}`, Outcome{}},
		{"claude", `{"type":"result","total_cost_usd":1e300}`, Outcome{}},
		{"codex", `{"type":"thread.started","thread_id":"t"}` + "\n" + `{"type":"turn.failed"}`, Outcome{Session: "t", GaveUp: true}},
		{"codex", `{"type":"error","message":"Reconnecting"}`, Outcome{}},
		{"codex", `{"type":"thread.started","thread_id":"--last"}`, Outcome{}},
		{"codex", `{"type":"thread.started","thread_id":"a/../b"}`, Outcome{}},
		{"codex", `{"type":"thread.started","thread_id":"a\n"}`, Outcome{}},
		{"codex", `{"type":"thread.started","thread_id":"` + strings.Repeat("a", 129) + `"}`, Outcome{}},
		{"gemini", `{"type":"result","status":"error"}`, Outcome{GaveUp: true}},
		{"opencode", strings.Repeat(`{"type":"step_finish","part":{"cost":0.25}}`+"\n", 2), Outcome{CostUSD: 0.5}},
		{"opencode", stop, Outcome{}},
		{"opencode", tooLong + stop, Outcome{Recovered: true}},
		{"opencode", tooLong + stop + tooLong, Outcome{GaveUp: true}},
		{"opencode", tooLong + `{"type":"step_finish","part":{"reason":"error"}}`, Outcome{GaveUp: true}},
	} {
		w := preset(t, tt.agent).ProgressWriter(io.Discard)
		if _, err := io.WriteString(w, tt.events+"\n"); err != nil || w.Outcome() != tt.want { // before Close, as while the agent runs
			t.Errorf("%s: got %+v, %v; want %+v", tt.events, w.Outcome(), err, tt.want)
		}
	}
}
