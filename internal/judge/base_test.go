package judge_test

import (
	"os"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestAFailedCheckSaysHowItDoesOnTheBase(t *testing.T) {
	b := newBench(t, oldFile, check("always", "exit 0"), isGood, isOld)

	v := b.judge(badFile)
	wantChecks(t, v.Checks, "always passed", "good failed, failed on the base", "old failed, passed on the base")
	if len(v.Reasons) != 2 || v.Reasons[0].OnBase != lane.CheckFailed || v.Reasons[1].OnBase != lane.CheckPassed {
		t.Errorf("got %+v", v.Reasons)
	}
}

func TestTheBaseIsCheckedOnceUnlessItsCacheIsDamaged(t *testing.T) {
	b := newBench(t, oldFile, isOld)
	wantRuns := func(want int) {
		t.Helper()
		wantChecks(t, b.judge(badFile).Checks, "old failed, passed on the base")
		if got := b.runsOnBase(); got != want {
			t.Errorf("the base was checked %d times, want %d", got, want)
		}
	}
	wantRuns(1)
	wantRuns(1)

	file, err := b.BaseResultsFile(t.Context())
	must(t, err)
	must(t, os.Truncate(file, 5))
	wantRuns(2)
}

func TestATreeWithNoChangeStandsForTheBase(t *testing.T) {
	b := newBench(t, oldFile, isGood)
	wantChecks(t, b.judge(nil).Checks, "good failed, failed on the base")
	if len(b.trees) != 1 {
		t.Errorf("it started copies of %q", b.trees)
	}
}

func TestASetupThatFailsOnTheBaseIsNotCached(t *testing.T) {
	b := newBench(t, oldFile, isOld)
	b.Rules.Setup = [][]string{{"grep", "bad", "src/a.txt"}}
	v := b.judge(badFile)
	wantChecks(t, v.Checks, "old failed")
	if len(v.Reasons) != 1 {
		t.Errorf("got %+v", v.Reasons)
	}

	b.Rules.Setup = nil
	wantChecks(t, b.judge(badFile).Checks, "old failed, passed on the base")
}

func TestAFailureOnTheBaseIsCachedOnlyIfTheCheckUsedNoNetwork(t *testing.T) {
	b := newBench(t, oldFile, check("test", "exit 1"))
	var traffic int64
	b.Traffic = func() int64 { traffic++; return traffic }
	wantChecks(t, b.judge(badFile).Checks, "test failed, failed on the base")

	b.Traffic = func() int64 { return traffic }
	for range 2 {
		wantChecks(t, b.judge(badFile).Checks, "test failed, failed on the base")
		if got := b.runsOnBase(); got != 2 {
			t.Errorf("the base was checked %d times, want once online and once offline", got)
		}
	}
}

func TestAPassOnTheBaseIsCachedThoughTheCheckUsedTheNetwork(t *testing.T) {
	b := newBench(t, oldFile, isOld)
	var traffic int64
	b.Traffic = func() int64 { traffic++; return traffic }
	for range 2 {
		wantChecks(t, b.judge(badFile).Checks, "old failed, passed on the base")
	}
	if got := b.runsOnBase(); got != 1 {
		t.Errorf("the base was checked %d times", got)
	}
}

func TestBaseReplacesTheCachedResults(t *testing.T) {
	b := newBench(t, oldFile, check("test", "exit 1"))
	wantChecks(t, b.judge(badFile).Checks, "test failed, failed on the base")

	b.Rules.Checks = []lane.CheckConfig{check("test", "grep old src/a.txt")}
	run, err := b.Base(t.Context())
	must(t, err)
	wantChecks(t, run.Checks, "test passed")
	wantChecks(t, b.judge(badFile).Checks, "test failed, passed on the base")
	if got := b.runsOnBase(); got != 2 {
		t.Errorf("the base was checked %d times", got)
	}
}
