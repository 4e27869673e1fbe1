package attempt_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/test/modelapi"
)

func limitedFor(seconds string) modelapi.Turn {
	return modelapi.Turn{Status: http.StatusTooManyRequests, Header: map[string]string{"Retry-After": seconds}}
}

func TestRunWaitsOutALimit(t *testing.T) {
	f := newAgentFixture(t, "ask; try", mend) // it exits 0, with its work half done
	f.api.Play(modelapi.Turn{}, limitedFor("0.1"))
	l := run(f.Fixture, f.request("a"))
	wantOutcome(t, l, lane.Completed, 1)
	f.wantStarts("", "session-1")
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
	f := newAgentFixture(t, "commit; ask", mend)
	f.api.Play(limitedFor("0.1"))
	wantOutcome(t, run(f.Fixture, f.request("a")), lane.Failed, 1, lane.KindGit)
	f.wantStarts("", "")
}

func TestALimitHoldsTheLanesWithThatKey(t *testing.T) {
	f := newAgentFixture(t, "try; hang", "exit 30", mend)
	f.api.Play(limitedFor("3600"))

	// The agent would sleep for that hour, so it is stopped.
	first, second := f.runQueued("a"), f.runQueued("b")
	wantOutcome(t, first, lane.Pending, 0)
	wantOutcome(t, second, lane.Pending, 0)
	soon := time.Now().Add(50 * time.Minute)
	if first.Waiting(soon) == nil || second.Waiting(soon) == nil || second.Wait.MetBy != "a" || second.Begun != 0 || first.Trouble != "" {
		t.Fatalf("got %+v and %+v", first, second)
	}

	f.storeKey("sk-made-up-another-key")
	wantOutcome(t, f.runQueued("c"), lane.Failed, 1, lane.KindAgent)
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

// retryWhileItWaits runs a lane, and once that waits for the API, calls first and ends the wait as the run's message says.
func (f *agentFixture) retryWhileItWaits(id string, first func()) *lane.Lane {
	f.t.Helper()
	wait := runInBackground(f.t, f.Fixture, runner.Request{ID: id})
	awaitMessage(f.t, f.Fixture, "to try sooner: laneward retry "+id)
	first()
	must(f.t, f.Runner.Retry(f.t.Context(), id))
	must(f.t, wait())
	return f.Lane(id)
}

func TestRetryEndsTheWaitOfAnyRun(t *testing.T) {
	f := newAgentFixture(t, "exit 30", "try; hang", mend, "try; hang", mend)
	f.api.Play(limitedFor("3600"), modelapi.Turn{}, limitedFor("3600"))
	wantOutcome(t, f.runQueued("failed"), lane.Failed, 1, lane.KindAgent)
	f.runQueued("stopped")
	wantOutcome(t, f.retryWhileItWaits("failed", func() {}), lane.Completed, 2)

	_, err := f.Runner.RunQueued(t.Context(), "stopped", false)
	must(t, err)
	_, err = f.Runner.Stop(t.Context(), "stopped")
	must(t, err)
	wantOutcome(t, f.retryWhileItWaits("stopped", func() {}), lane.Completed, 1)
}

func TestARunTakesTheKeyThatWasStoredWhileItWaited(t *testing.T) {
	f := newAgentFixture(t, "try; hang", mend)
	f.api.Play(limitedFor("3600"))
	f.runQueued("a")
	l := f.retryWhileItWaits("a", func() { f.storeKey("sk-made-up-and-unknown-to-the-api") })
	if reasons := l.Reasons(); len(reasons) != 1 || !reasons[0].KeyRefused {
		t.Errorf("it went on with the old key: %+v", l)
	}
}

func TestAShellBringsBackNoWait(t *testing.T) {
	f := newAgentFixture(t, "try; hang")
	f.api.Play(limitedFor("3600"))
	f.runQueued("a")
	f.Runtime.Programs["retry"] = func(*containertest.Call, []string) int {
		if err := f.Runner.Retry(t.Context(), "a"); err != nil {
			t.Error(err)
		}
		return 0
	}
	for _, command := range []string{"ask", "retry"} {
		_, err := f.Runner.Exec(t.Context(), "a", []string{command}, unattended)
		must(t, err)
		if wait := f.Lane("a").Wait; (wait == nil) != (command == "retry") {
			t.Errorf("after %s, the wait is %+v", command, wait)
		}
	}
}

func TestALaterLaneIsToldOfAWait(t *testing.T) {
	f := newAgentFixture(t, "try; hang", mend)
	f.api.Play(limitedFor("3600"))
	f.runQueued("a")
	later := f.Request("b", "exit 0")
	later.Spec.After = []string{"a"}
	wait := runInBackground(t, f.Fixture, later)
	awaitMessage(t, f.Fixture, "waiting for lane a, which waits for its API")
	f.retryWhileItWaits("a", func() {})
	must(t, wait())
	wantOutcome(t, f.Lane("b"), lane.Completed, 1)
}
