package attempt_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner/runnertest"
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

	approve := func() {
		_, err := f.Runner.Decide(t.Context(), "a", true, "", "test")
		must(t, err)
	}
	approve()
	if l := f.again(); !l.AsksForBudget() || len(f.api.Requests()) != 4 {
		t.Fatalf("after %d calls: %+v", len(f.api.Requests()), l)
	}
	approve()
	wantOutcome(t, f.again(), lane.Completed, 4)
	// It has never got to the end of that.
	wantText(t, f.wantStarts("", "session-1", "session-1", "session-1")[3].prompt, "test exited with code 1")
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
	f := newAgentFixture(t, "try; giveup")
	f.storeKey("sk-made-up-and-wrong")
	req := f.request("a")
	req.Spec.Attempts = 3
	l := run(f.Fixture, req)
	wantOutcome(t, l, lane.Failed, 1, lane.KindAgent)
	wantText(t, l.Reasons()[0].Detail, "laneward secret set ANTHROPIC_API_KEY")
}

func limitedFor(seconds string) modelapi.Turn {
	return modelapi.Turn{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": seconds}}
}

func TestRunWaitsOutALimit(t *testing.T) {
	f := newAgentFixture(t, "ask; try; giveup", mend)
	f.api.Play(modelapi.Turn{}, limitedFor("1"))
	l := run(f.Fixture, f.request("a"))
	wantOutcome(t, l, lane.Completed, 1)
	f.wantStarts("", "session-1")
	f.WantMessage("rate limit; it waits until")
	if l.Wait != nil || l.WaitsInARow != 0 {
		t.Errorf("it still waits: %+v", l)
	}
}

func TestALimitThatWasOvercomeExcusesNothing(t *testing.T) {
	f := newAgentFixture(t, "try; ask; exit 1")
	f.api.Play(limitedFor("1"))
	wantOutcome(t, run(f.Fixture, f.request("a")), lane.Failed, 1, lane.KindAgent)
}

func TestALimitExcusesNoBrokenRule(t *testing.T) {
	f := newAgentFixture(t, "try; git commit", mend)
	f.api.Play(limitedFor("0"))
	wantOutcome(t, run(f.Fixture, f.request("a")), lane.Failed, 1, lane.KindGit)
	f.wantStarts("", "")
}

func TestALimitHoldsTheLanesWithThatKey(t *testing.T) {
	f := newAgentFixture(t, "try; hang", "exit 30", mend)
	f.api.Play(limitedFor("3600"))
	runQueued := func(id string) *lane.Lane {
		t.Helper()
		f.Add(f.request(id))
		_, err := f.Runner.RunQueued(t.Context(), id, false)
		must(t, err)
		return f.Lane(id)
	}

	// The agent would sleep for that hour, so it is stopped.
	first, second := runQueued("a"), runQueued("b")
	wantOutcome(t, first, lane.Pending, 0)
	wantOutcome(t, second, lane.Pending, 0)
	soon := time.Now().Add(50 * time.Minute)
	if first.Waiting(soon) == nil || second.Waiting(soon) == nil || second.Wait.MetBy != "a" || second.Begun != 0 || first.Trouble != "" {
		t.Fatalf("got %+v and %+v", first, second)
	}

	f.storeKey("sk-made-up-another-key")
	wantOutcome(t, runQueued("c"), lane.Failed, 1, lane.KindAgent)
	f.storeKey(f.api.Key)

	wait := runInBackground(t, f.Fixture, f.request("b"))
	awaitMessage(t, f.Fixture, "b: its key has met the API's rate limit, as lane a found")
	must(t, f.Runner.Retry(t.Context(), "a"))
	must(t, wait())
	wantOutcome(t, f.Lane("b"), lane.Completed, 1)
	if l := f.Lane("a"); l.Wait != nil {
		t.Errorf("it still waits: %+v", l.Wait)
	}
}
