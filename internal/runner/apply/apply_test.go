package apply_test

import (
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/apply"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unchecked is a repository with no checks.
var unchecked = gittest.Files{"src/a.txt": "old\n"}

func applyLane(t *testing.T, f *runnertest.Fixture, id string, force bool) error {
	_, _, err := f.Runner.Apply(t.Context(), id, f.Repo, force)
	return err
}

// runTwoLanes runs the lane "first", and "second" on top of it. It returns the report on the first.
func runTwoLanes(f *runnertest.Fixture) *report.Lane {
	first := f.Run(f.Request("first", "write src/first.txt one"))
	second := f.Request("second", "write src/second.txt two")
	second.Spec.After = []string{"first"}
	f.Run(second)
	return first
}

func TestOnlyACompletedLaneIsAppliedWithoutForce(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": "old\n", ".gitignore": "*.tmp\n"})
	f.Add(f.Request("a", "write src/a.txt new", "write src/scratch.tmp junk", "exit 1"))
	runnertest.WantRefused(t, applyLane(t, f, "a", true), "lane a has no judged change")

	f.Run(runner.Request{ID: "a"})
	runnertest.WantRefused(t, applyLane(t, f, "a", false), "lane a is failed, not completed")
	_, _, err := f.Runner.Apply(t.Context(), "a", gittest.Init(t, unchecked), true)
	runnertest.WantRefused(t, err, "lane a belongs to "+f.Repo)

	check(t, applyLane(t, f, "a", true))
	if got := gittest.Read(t, f.Repo); got["src/a.txt"] != "new\n" || len(got) != 2 {
		t.Errorf("the checkout has %v", got)
	}
	f.WantMessage("not copied, because git ignores them: src/scratch.tmp")
}

func TestALaneIsAppliedAfterThoseThatItStartedFrom(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	runTwoLanes(f)
	runnertest.WantRefused(t, applyLane(t, f, "second", false), "first: laneward apply first")

	check(t, applyLane(t, f, "first", false))
	check(t, applyLane(t, f, "second", false))
	if got := gittest.Read(t, f.Repo); got["src/first.txt"] != "one\n" || got["src/second.txt"] != "two\n" {
		t.Errorf("the checkout has %v", got)
	}
}

func TestAnEarlierLaneMustStillHoldItsChange(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Write(t, runTwoLanes(f).Worktree, gittest.Files{"src/first.txt": "edited\n"})
	runnertest.WantRefused(t, applyLane(t, f, "second", false), "which was edited since its verdict")

	_, err := f.Runner.Check(t.Context(), "first", nil, nil)
	check(t, err)
	runnertest.WantRefused(t, applyLane(t, f, "second", false), "has been judged with another change")

	// A new lane with the same id is not the earlier lane.
	_, err = f.Runner.Remove(t.Context(), "first", true)
	check(t, err)
	f.Add(f.Request("first", "exit 0"))
	runnertest.WantRefused(t, applyLane(t, f, "second", false), "first (removed since), which is not applied")

	check(t, applyLane(t, f, "second", true))
	if got := gittest.Read(t, f.Repo); got["src/first.txt"] != "" || got["src/second.txt"] != "two\n" {
		t.Errorf("the checkout has %v", got)
	}
}

func TestTheNextCommandReportsAnApplyThatWasKilled(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	markers := filepath.Join(f.Runner.Dirs.State, "applying")
	gittest.Write(t, markers, gittest.Files{"a": "-> " + f.Repo, "b": "-> " + f.Repo + "-moved"})

	apply.UndoAll(t.Context(), f.Runner.Dirs, f.Runner.Progress)
	f.WantMessage("a: its apply to " + f.Repo + " was cut short with nothing left to be finished or undone")
	f.WantMessage("b: its apply to " + f.Repo + "-moved was cut short, and that checkout is gone")
	if left := gittest.Read(t, markers); len(left) != 0 {
		t.Errorf("the markers %v are left", left)
	}
}
