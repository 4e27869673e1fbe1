package integrate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestAFailureThatIsNotRepeatedBlamesNoLane(t *testing.T) {
	p := newProject(t)
	p.lane("a", "a", "one")
	p.lane("b", "b", "two")
	p.flakyRuns = []int{1}
	result := p.integrate(passed)
	want(t, "result", fmt.Sprint(result.Passing, len(result.Clashes), " ", result.Checks[0].Status), "[a b] 0 passed")
	want(t, "flaky", result.Flaky[0].Detail, "run 1 failed and run 3 passed on the same tree: HEAD with a, b")

	// The remembered pass does not hide the failure.
	taken := p.integrate(passed, "--apply")
	want(t, "remembered", fmt.Sprint(taken.CheckRuns, " ", taken.Flaky[0].Reasons[0].Output), "0 timed out")
	gittest.Git(t, p.Repo, "add", "-A")
	want(t, "the checkout's tree", gittest.Git(t, p.Repo, "write-tree"), result.Tree)
}

func TestALanesOwnPassNeitherStandsInForARunNorIsIgnored(t *testing.T) {
	p := newProject(t)
	p.lane("a", "a", "one")
	p.lane("b", "b", "two", after("a"))
	p.flakyRuns = []int{1, 2, 4, 5}
	result := p.integrate(failed, "--apply")
	want(t, "detail", result.Clashes[0].Detail, "may not be at fault: runs 2, 4, 5 failed with it, but its own checks passed on the very tree that failed here")
	want(t, "the lane after it", result.Clashes[1].Fix, "find out first whether a is at fault")
	want(t, "checkout", p.sources(), "[lib=func:greet]")
	if clash := result.Clashes[0]; clash.Confirmed || !strings.Contains(clash.Fix, "laneward check a") {
		t.Errorf("got %+v", clash)
	}
}
