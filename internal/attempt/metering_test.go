package attempt_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/modelapi"
)

func TestABudgetAsksThePerson(t *testing.T) {
	f := newAgentFixture(t, "ask; write src/a.txt bad; ask", "ask", "ask; ask; ask", mend)
	req := f.request("a")
	req.Spec.Budget, req.Spec.Attempts = spentBy(2), 2
	l := run(f.Fixture, req)
	wantOutcome(t, l, lane.WaitingApproval, 2)
	if !l.AsksForBudget() || len(f.api.Requests()) != 2 || len(l.Verdict.Blocked) > 0 {
		t.Fatalf("after %d calls: %+v", len(f.api.Requests()), l)
	}

	f.approve()
	if l := f.again(); !l.AsksForBudget() || len(f.api.Requests()) != 4 {
		t.Fatalf("after %d calls: %+v", len(f.api.Requests()), l)
	}
	f.approve()
	wantOutcome(t, f.again(), lane.Completed, 4)
	// It has never got to the end of that.
	prompt := f.wantStarts("", "session-1", "session-1", "session-1")[3].prompt
	wantText(t, prompt, "test exited with code 1")
	wantNoText(t, prompt, "Approved") // it could take that for the answer to a question of its own
}

// If these failed the lane, it could never be granted the tokens to mend them.
func TestABudgetAsksAlthoughTheWorkIsUntidy(t *testing.T) {
	f := newAgentFixture(t, "ask; write src/a.txt mine; write scratch x; ask", "ask", "ask; write src/a.txt good; tidy")
	f.Runtime.Programs["tidy"] = func(call *containertest.Call, _ []string) int {
		if os.Remove(filepath.Join(call.Worktree().Source, "scratch")) != nil {
			return 1
		}
		return 0
	}
	req := f.request("a")
	req.Spec.Budget, req.Spec.Attempts = 1, 3
	wantOutcome(t, run(f.Fixture, req), lane.WaitingApproval, 1, lane.KindOwnership)

	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "theirs\n"})
	_, _, err := f.Runner.Rebase(t.Context(), "a", "")
	must(t, err)
	_, err = f.Runner.Revise(t.Context(), "a", "Keep both.", "test")
	must(t, err)
	wantOutcome(t, f.again(), lane.WaitingApproval, 2, lane.KindConflict, lane.KindOwnership)

	f.approve()
	wantOutcome(t, f.again(), lane.Completed, 3)
	prompt := f.wantStarts("", "session-1", "session-1")[2].prompt
	wantText(t, prompt, "--- CONFLICTS ---")
	wantText(t, prompt, "--- REVISION ---\nKeep both.")
}

func TestABudgetExcusesNoGitCall(t *testing.T) {
	f := newAgentFixture(t, "ask; commit; ask")
	req := f.request("a")
	req.Spec.Budget, req.Spec.Attempts = 1, 3
	wantOutcome(t, run(f.Fixture, req), lane.Failed, 1, lane.KindGit)
}

func TestExecIsMeteredAndBudgeted(t *testing.T) {
	f := newAgentFixture(t)
	req := f.request("a")
	req.Spec.Budget = spentBy(1)
	f.Add(req)
	for _, want := range []int{0, 1} {
		if code, err := f.Runner.Exec(t.Context(), "a", []string{"ask"}, unattended); code != want || err != nil {
			t.Fatalf("got %d, %v; want %d", code, err, want)
		}
	}
	if usage := f.Lane("a").Usage; len(usage) != 1 || usage[0].Attempt != 0 || usage.Tokens().Spent() != spentBy(1) {
		t.Errorf("got %+v", usage)
	}
}

func TestARefusedCallIsNoSuccess(t *testing.T) {
	f := newAgentFixture(t, mend+"; try")
	req := f.request("a")
	req.Spec.Budget = 1
	wantOutcome(t, run(f.Fixture, req), lane.WaitingApproval, 1)
	_, err := f.Runner.Decide(t.Context(), "a", false, "", "test")
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.Failed, 1, lane.KindRejected)
}

func TestABudgetNeedsAnAPIThatTheGateKnows(t *testing.T) {
	f := newFixture(t)
	req := f.Request("a", "exit 0")
	req.Spec.Budget = 1000
	_, err := f.Runner.Add(t.Context(), req)
	runnertest.WantRefused(t, err, "--budget cannot be kept")
}

func TestAWrongKeyIsNotTriedAgain(t *testing.T) {
	f := newAgentFixture(t, "try") // it exits 0
	f.storeKey("sk-made-up-and-wrong")
	req := f.request("a")
	req.Spec.Attempts = 3
	l := run(f.Fixture, req)
	wantOutcome(t, l, lane.Failed, 1, lane.KindAgent)
	wantText(t, l.Reasons()[0].Detail, "laneward secret set ANTHROPIC_API_KEY")
}

// Gemini CLI takes half a reply for the model's last word, and exits 0.
func TestAReplyThatBrokeOffIsNoSuccess(t *testing.T) {
	half := modelapi.Turn{Say: "Half a", Status: http.StatusInternalServerError, MidStream: true}
	f := newAgentFixture(t, mend+"; try", "try; ask")
	f.api.Play(modelapi.Turn{}, half, half)
	l := run(f.Fixture, f.request("a"))
	wantOutcome(t, l, lane.Failed, 1, lane.KindAgent)
	wantText(t, l.Reasons()[0].Detail, "last reply broke off")
	wantOutcome(t, f.again(), lane.Completed, 2)
}

// OpenCode exits 1 after any error, also one that it has got over.
func TestAnErrorThatTheAgentGotOverFailsNothing(t *testing.T) {
	for code, want := range map[int]lane.Status{1: lane.Completed, 2: lane.Failed} {
		t.Run(string(want), func(t *testing.T) {
			f := newAgentFixture(t)
			f.Runtime.Programs["opencode"] = func(call *containertest.Call, _ []string) int {
				fmt.Fprintln(call.Stdout, `{"type": "error", "error": {"name": "ContextOverflowError"}}`)
				fmt.Fprintln(call.Stdout, `{"type": "step_finish", "part": {"reason": "stop"}}`)
				call.Run("write", "src/a.txt", "good")
				return code
			}
			req := f.request("a")
			req.Spec.Agent = "opencode"
			if l := run(f.Fixture, req); l.Status != want {
				t.Errorf("after exit code %d: %s for %v", code, l.Status, l.Reasons())
			}
		})
	}
}
