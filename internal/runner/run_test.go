package runner_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestRunJudgesTheChangeAndLeavesTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, checked)
	got := f.Run(f.Request("a", "write src/a.txt good"))
	wantStatus(t, got, lane.Completed)
	if !slices.Equal(got.Changed, []string{"src/a.txt"}) || got.Attempts != 1 || got.Checks[0].Status != lane.CheckPassed {
		t.Errorf("got %+v", got)
	}
	if status := gittest.Git(t, f.Repo, "status", "--porcelain"); status != "" {
		t.Errorf("the checkout has changed:\n%s", status)
	}
}

func TestRunMakesOneAttemptAndTheQueueMakesThree(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	if got := f.Run(f.Request("a", "exit 1")); got.Status != lane.Failed || got.Attempts != 1 {
		t.Errorf("run: %s after %d attempts", got.Status, got.Attempts)
	}
	f.Add(f.Request("b", "exit 1"))
	got, err := f.Runner.RunQueued(t.Context(), "b", false)
	check(t, err)
	if got.Status != lane.Failed || got.Attempts != 3 {
		t.Errorf("queued: %s after %d attempts", got.Status, got.Attempts)
	}
}

func TestASecondRunKeepsTheWorkAndAddsToTheFlags(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	first := f.Request("a", "write src/a.txt new")
	first.Spec.Owned = nil
	wantStatus(t, f.Run(first), lane.Failed)
	f.WantMessage("it owns no paths")

	second := f.Request("a", "write src/b.txt new")
	second.Spec.Allow, second.By = []string{"api.example.test"}, "cli"
	got := f.Run(second)
	wantStatus(t, got, lane.Completed)
	if !slices.Equal(got.Changed, []string{"src/a.txt", "src/b.txt"}) || got.Attempts != 2 {
		t.Errorf("got %v after %d attempts", got.Changed, got.Attempts)
	}
	if allowed := f.Lane("a").Verdict.RunConfig.Allowed; !slices.Contains(allowed, "api.example.test") {
		t.Errorf("its allowlist is %v", allowed)
	}
}

func TestRunMakesNoLaneThatHasNoAgent(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	if _, err := tryRun(t, f, runner.Request{ID: "a", Dir: f.Repo}); !fault.IsInput(err) {
		t.Errorf("got %v", err)
	}
	wantNoTrace(t, f, "a")
}

func TestALaneWhoseWorktreeIsGoneIsNotRun(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	check(t, os.RemoveAll(f.Add(f.Request("a", "exit 0")).Worktree))
	_, err := tryRun(t, f, runner.Request{ID: "a"})
	runnertest.WantRefused(t, err, "the lane's worktree is gone")
}

func TestRunQueuedSkipsALaneThatMayNotStart(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("stopped", "exit 0"))
	_, err := f.Runner.Stop(t.Context(), "stopped")
	check(t, err)
	later := f.Request("later", "exit 0")
	later.Spec.After = []string{"stopped"}
	f.Add(later)

	for _, id := range []string{"stopped", "later", "removed"} {
		if got, err := f.Runner.RunQueued(t.Context(), id, false); got != nil || err != nil {
			t.Errorf("%s: got %+v, %v", id, got, err)
		}
	}
	if runs := f.Runtime.Runs("do"); runs != 0 {
		t.Errorf("%d agents ran", runs)
	}
}

func TestABrokenEngineCostsNoAttemptAndPausesOnTheLastTry(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	broken := errors.New("the engine is broken")
	f.Runtime.FailStarts(broken)
	for _, lastTry := range []bool{false, true} {
		got, err := f.Runner.RunQueued(t.Context(), "a", lastTry)
		wantStatus(t, got, lane.Pending)
		if !errors.Is(err, broken) || got.Attempts != 0 || got.Stopped != lastTry || !strings.Contains(got.HeldBy, broken.Error()) {
			t.Errorf("last try %t: got %+v, %v", lastTry, got, err)
		}
	}

	f.Runtime.FailStarts(nil)
	check(t, f.Runner.Retry(t.Context(), "a"))
	got, err := f.Runner.RunQueued(t.Context(), "a", false)
	check(t, err)
	if got.Status != lane.Completed || got.Attempts != 1 || got.HeldBy != "" {
		t.Errorf("got %+v", got)
	}
}

func TestACheckThatTheSettingsLostIsDroppedOnlyByConsent(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, checked)
	f.Add(f.Request("a", "exit 0"))
	gittest.Write(t, f.Repo, gittest.Files{config.ProjectFile: "{}"})

	_, err := tryRun(t, f, runner.Request{ID: "a"})
	runnertest.WantRefused(t, err, "laneward run a --accept settings")
	_, err = f.Runner.RunQueued(t.Context(), "a", true)
	runnertest.WantRefused(t, err, "laneward retry a --accept settings")

	check(t, f.Runner.Retry(t.Context(), "a", lane.AcceptSettings))
	got, err := f.Runner.RunQueued(t.Context(), "a", false)
	check(t, err)
	if got.Status != lane.Completed || !got.NothingChecked {
		t.Errorf("got %+v", got)
	}
}
