package runner_test

import (
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestRemoveAppliedLeavesWorkThatIsNotTaken(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": "old\n"})
	applied := []string{"taken", "edited", "undone", "busy"}
	for _, id := range applied {
		f.Run(f.Request(id, "write src/"+id+" x"))
		_, _, err := f.Runner.Apply(t.Context(), id, f.Repo, false)
		check(t, err)
	}
	f.Run(f.Request("unapplied", "write src/unapplied x"))
	f.Run(f.Request("idle", "exit 0"))
	ids, err := f.Runner.AppliedLanes(t.Context(), f.Repo)
	if err != nil || !slices.Equal(ids, applied) {
		t.Fatalf("got %q, %v", ids, err)
	}
	if ids, err := f.Runner.AppliedLanes(t.Context(), gittest.Init(t, gittest.Files{"a": ""})); err != nil || len(ids) > 0 {
		t.Errorf("another repository has %q, %v", ids, err)
	}

	gittest.Write(t, f.Runner.Reports.Of(f.Lane("edited")).Worktree, gittest.Files{"src/more": "more\n"})
	gittest.Write(t, f.Repo, gittest.Files{"src/undone": gittest.Gone})
	locked, err := f.Runner.Store.Lock(t.Context(), "busy", store.LockTimeout)
	check(t, err)
	defer locked.Unlock()
	for id, why := range map[string]string{"edited": "is not applied", "undone": "is not applied", "busy": "in use"} {
		_, err := f.Runner.RemoveApplied(t.Context(), id)
		runnertest.WantRefused(t, err, why)
	}
	_, err = f.Runner.RemoveApplied(t.Context(), "taken")
	check(t, err)
	if left, err := f.Runner.Store.IDs(t.Context()); err != nil || !slices.Equal(left, []string{"edited", "undone", "busy", "unapplied", "idle"}) {
		t.Errorf("got %q, %v", left, err)
	}
}
