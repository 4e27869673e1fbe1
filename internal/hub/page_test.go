package hub

import (
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

type page struct {
	Verdict wording.Verdict `json:"verdict"`
	History []wording.Entry `json:"history"`
}

func TestJudgingAgainIsQueuedAndRunsNoAgent(t *testing.T) {
	f := newFixture(t)
	worktree := f.run("write src/a.txt new").Worktree
	gittest.Write(t, worktree, gittest.Files{"unowned": "x\n"})
	f.get("/lanes/a").has(`"caveats":["stale"`, `"urgent":true`, `"original_brief"`)

	f.expect(200, "POST /lanes/a/check", "").has(`"status":"pending"`)
	f.expect(409, "POST /lanes/a/check", "").has("has no verdict to renew")
	f.expect(404, "POST /lanes/b/check", "")
	if _, err := f.lanes.Runner.RunQueued(t.Context(), "a", true); err != nil {
		t.Fatal(err)
	}
	f.get("/lanes/a").has(`"badge":"Failed"`, "unowned is outside src")

	f.expect(200, "POST /lanes/a/revise", `{"text": "Delete it."}`)
	var history []string
	for _, e := range parse[page](f.get("/lanes/a")).History {
		history = append(history, fmt.Sprint(e.Title, ": ", e.Outcome))
	}
	if got := strings.Join(history, "; "); got != "Attempt 1: passed; Attempt 1, judged again: failed; Revision: unread" {
		t.Errorf("history: %s", got)
	}
}

func TestARemovalSaysWhenForceWouldHelpAndWhatIsKept(t *testing.T) {
	f := newFixture(t)
	f.run("write src/a.txt new")
	locked, err := f.lanes.Runner.Recovery.Lock(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	if busy := f.expect(409, "DELETE /lanes/a", ""); strings.Contains(busy.body, "needs_force") {
		t.Errorf("force is offered for a lane that is in use: %s", busy.body)
	}
	locked.Unlock()
	f.expect(409, "DELETE /lanes/a", "").has(`"needs_force":true`, "would lose work")
	f.expect(200, "DELETE /lanes/a?force=true", "").has("kept for 14 days", "worktree add ../lane-a refs/laneward/")
}

func TestWhatTheVerdictOffersToAcceptPassesAndTheHistoryStaysTrue(t *testing.T) {
	f := newFixture(t)
	f.run("write unowned x")
	f.get("/lanes/a").has(`"action":"accept"`, `"accepts":{"owned_paths":["unowned"]}`)
	f.expect(409, "POST /lanes/a/check", `{"accept": ["all"]}`).has("cannot accept")
	f.expect(409, "POST /lanes/a/check", `{"owned_paths": ["../x"]}`)
	f.expect(200, "POST /lanes/a/check", `{"owned_paths": ["unowned"]}`)
	if _, err := f.lanes.Runner.RunQueued(t.Context(), "a", true); err != nil {
		t.Fatal(err)
	}
	f.get("/lanes/a").has(`"badge":"Completed"`, "unowned is outside the paths that the lane owned")
}
