package attempt_test

import (
	"os"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
)

func TestCheckJudgesAgainWithoutTheAgentAndIsNoAttempt(t *testing.T) {
	f := newFixture(t)
	wantOutcome(t, run(f, f.Request("a", "write notes.txt x")), lane.Failed, 1, lane.KindOwnership)

	_, err := f.Runner.Check(t.Context(), "a", []string{"notes.txt"}, nil)
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.Completed, 1)
	if got := f.Runtime.Runs("do"); got != 1 {
		t.Errorf("the agent ran %d times", got)
	}
}

func TestLanesGoByTheResultsOfABaseline(t *testing.T) {
	f := newFixture(t, goodCheck)
	baseline, err := f.Runner.Baseline(t.Context(), runner.Request{Dir: f.Repo})
	must(t, err)
	if baseline.Status != lane.CheckFailed {
		t.Fatalf("got %+v", baseline)
	}

	l := run(f, f.Request("a", "write src/a.txt bad"))
	if onBase, runs := l.Verdict.Checks[0].OnBase, f.Runtime.Runs("grep"); onBase != lane.CheckFailed || runs != 2 {
		t.Errorf("on the base it is %q, after %d runs of the check", onBase, runs)
	}
}

func TestAVerdictRecordsWhatItRanUnder(t *testing.T) {
	f := newFixture(t, goodCheck)
	l := run(f, f.Request("a", "write src/a.txt good"))

	ran := l.Verdict.RunConfig
	if ran.Laneward != "test" || ran.Podman != containertest.Version || len(ran.Checks) != 1 || !slices.Equal(ran.Protected, ownership.DefaultProtected) {
		t.Errorf("got %+v", ran)
	}
	output, err := os.ReadFile(logs.Of(l).Output())
	must(t, err)
	if l.Verdict.Marks.Output != int64(len(output)) {
		t.Errorf("the log has %d bytes, and the marks are %+v", len(output), l.Verdict.Marks)
	}
}
