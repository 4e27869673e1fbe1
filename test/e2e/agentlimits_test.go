package e2e

import (
	"net/http"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/test/modelapi"
)

// One night of the conductor's: a limit, which holds a second lane too, and then a budget.
func TestAgentMeetsALimitAndItsBudget(t *testing.T) {
	limit := modelapi.Turn{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": "3600"}, Repeat: true}
	w := newAgentWorld(t, "claude", modelapi.Turn{Say: "The word is apricot.", Run: "echo b >> src/a.txt"}, limit)
	add := func(id string, flags ...string) {
		w.ok(slices.Concat([]string{"add", id, "--agent", "claude", "--brief", "../brief.md", "--own", "src", "--attempts", "1"}, w.mapping, flags)...)
	}
	twoReplies := 2 * (modelapi.PerReply.Input + modelapi.PerReply.Output)
	add("a", "--budget", strconv.FormatInt(twoReplies, 10))
	add("b")
	conductor := w.conduct()
	defer conductor.end(syscall.SIGTERM)

	w.awaitRecord("b", "waits", func(l *lane.Lane) bool { return l.Wait != nil })
	w.held("a", "rate limit; it waits until")
	w.held("b", "as lane a found")
	w.ok("stop", "b")

	w.api.Play(modelapi.Turn{Run: "echo c >> src/a.txt"}, modelapi.Turn{Say: "Done."})
	w.ok("retry", "a")
	if r := w.awaitStatus("a", lane.WaitingApproval); r.Attempts != 1 || len(r.BlockedHosts) > 0 {
		t.Fatalf("the limit has cost an attempt, or the budget blocks a host\n%s", r)
	}
	w.ok("approve", "a")
	r := w.awaitStatus("a", lane.Completed)
	requests := w.api.Requests()
	w.contains(requests[len(requests)-1].Body, "The word is apricot.", "echo c")
	if used := w.api.Usage(); r.Usage == nil || r.Usage.Input != used.Input || r.Usage.Output != used.Output {
		t.Errorf("the API counted %+v\n%s", used, r)
	}
}
