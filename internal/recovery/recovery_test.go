package recovery_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/fileio"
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

// dieWhileRunning makes a lane running and then frees its lock, as the kernel does for a supervisor that is killed.
func dieWhileRunning(t *testing.T, f *runnertest.Fixture, id string) {
	t.Helper()
	lockAndStart(t, f, id).Unlock()
}

func lockAndStart(t *testing.T, f *runnertest.Fixture, id string) *store.Locked {
	t.Helper()
	locked, err := f.Runner.Store.Lock(t.Context(), id, 0)
	check(t, err)
	if rival, err := locked.Start(); rival != nil || err != nil {
		t.Fatalf("got %v, %v", rival, err)
	}
	return locked
}

// edit changes the stored record of the lane "a", with no recovery.
func edit(t *testing.T, f *runnertest.Fixture, change func(*lane.Lane)) {
	t.Helper()
	l := f.Lane("a")
	change(l)
	check(t, f.Runner.Store.Put(t.Context(), l))
}

// recovered returns the lane "a" after any recovery that is due.
func recovered(t *testing.T, f *runnertest.Fixture) *lane.Lane {
	t.Helper()
	l, err := f.Runner.Recovery.Get(t.Context(), "a")
	check(t, err)
	return l
}

func TestAStrandedLaneIsPendingAgainWithItsWork(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	added := f.Add(f.Request("a", "exit 0"))
	gittest.Write(t, added.Worktree, gittest.Files{"src/a.txt": "half\n"})
	locked := lockAndStart(t, f, "a")
	if l := recovered(t, f); l.Status != lane.Running {
		t.Errorf("while its supervisor lives it is %s", l.Status)
	}

	locked.Unlock()
	if l := recovered(t, f); l.Status != lane.Pending || l.Paused || !l.Recovered {
		t.Errorf("got %+v", l)
	}
	f.WantMessage("a: its supervisor died")
	got := f.Run(runner.Request{ID: "a"})
	if got.Status != lane.Completed || !slices.Equal(got.Changed, []string{"src/a.txt"}) || f.Lane("a").Recovered {
		t.Errorf("got %+v", got)
	}
}

func TestAHalfMadeLaneIsRemovedAndFreesItsID(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	added := f.Add(f.Request("a", "exit 0"))
	edit(t, f, func(l *lane.Lane) { l.Partial = true })

	if _, err := f.Runner.Recovery.Get(t.Context(), "a"); !errors.Is(err, store.ErrNotFound) || fileio.Exists(added.Worktree) {
		t.Errorf("got %v", err)
	}
	if got := f.Add(f.Request("a", "exit 0")); got.Status != lane.Pending {
		t.Errorf("got %+v", got)
	}
}

func TestResetStrandedTouchesOnlyWhatItIsAskedTo(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("failed", "exit 1"))
	f.Add(runner.Request{ID: "healthy", Dir: f.Repo})
	f.Add(f.Request("stranded", "exit 0"))
	defer lockAndStart(t, f, "healthy").Unlock()
	dieWhileRunning(t, f, "stranded")

	for _, step := range []struct {
		reset recovery.Reset
		want  string // the ids that are reset, then the statuses of the three lanes
	}{
		{recovery.Reset{Failed: true, DryRun: true}, "[failed stranded] failed running running"},
		{recovery.Reset{Lane: "healthy"}, "[] failed running running"},
		{recovery.Reset{}, "[stranded] failed running pending"},
		{recovery.Reset{Failed: true}, "[failed] pending running pending"},
	} {
		ids, err := f.Runner.Recovery.ResetStranded(t.Context(), step.reset)
		check(t, err)
		got := fmt.Sprintf("%v %s %s %s", ids, f.Lane("failed").Status, f.Lane("healthy").Status, f.Lane("stranded").Status)
		if got != step.want {
			t.Errorf("%+v: got %q, want %q", step.reset, got, step.want)
		}
	}
}

func TestARefusedGitCallOutlastsAKilledSupervisor(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "exit 0"))
	edit(t, f, func(l *lane.Lane) { l.StartAgent(0, false) })
	const guardLog = `{"argv": ["push"]}` + "\n" + `{"argv": ["cut sh`
	check(t, os.WriteFile(logs.Of(f.Lane("a")).Guard(), []byte(guardLog), 0o600))
	dieWhileRunning(t, f, "a")

	got, err := f.Runner.Check(t.Context(), "a", nil, nil)
	check(t, err)
	if len(got.Reasons) != 1 || got.Reasons[0].Detail != "the agent tried git push" {
		t.Errorf("got %+v", got.Reasons)
	}
}

// loseContent empties a file and keeps its time, as a power cut does.
func loseContent(t *testing.T, path string) {
	t.Helper()
	info, err := os.Stat(path)
	check(t, err)
	check(t, os.Truncate(path, 0))
	check(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
}

func TestAJudgedChangeIsRestoredAfterAPowerCut(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	judged := f.Run(f.Request("a", "write src/new.txt work"))

	edit(t, f, func(l *lane.Lane) { l.Boot = "an earlier boot" })
	if l := recovered(t, f); l.Status != lane.Completed || l.Boot != store.ThisBoot() {
		t.Errorf("after a clean reboot: %+v", l)
	}

	// A power cut leaves the files that were not flushed empty. "witness" is the canary.
	edit(t, f, func(l *lane.Lane) { l.MarkUnflushed("an earlier boot", l.Created) })
	loseContent(t, filepath.Join(f.Lane("a").Dir, "host", "witness"))
	loseContent(t, filepath.Join(judged.Worktree, "src/new.txt"))
	l := recovered(t, f)
	if content := gittest.Read(t, judged.Worktree)["src/new.txt"]; l.Status != lane.Completed || content != "work\n" {
		t.Errorf("after a power cut it is %s, and its file has %q", l.Status, content)
	}
	f.WantMessage("a power cut had damaged its files, so they were made again: src/new.txt")
}

func TestALaneFollowsItsRepository(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "write src/a.txt new"))
	moved := f.Repo + "-moved"
	check(t, os.Rename(f.Repo, moved))

	f.Runner.Recovery.FindMoved(t.Context(), moved)
	f.WantMessage("has moved from " + f.Repo + " to " + moved)
	_, _, err := f.Runner.Apply(t.Context(), "a", moved, false)
	check(t, err)
	if l := f.Lane("a"); l.Checkout != moved || gittest.Read(t, moved)["src/a.txt"] != "new\n" {
		t.Errorf("got %+v", l)
	}
}

func TestALaneOutlivesTheLinkedWorktreeThatItCameFrom(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	req := f.Request("a", "exit 0")
	req.Dir = f.Repo + "-linked"
	gittest.Git(t, f.Repo, "worktree", "add", "--detach", req.Dir)
	f.Add(req)
	gittest.Git(t, f.Repo, "worktree", "remove", req.Dir)

	if l := recovered(t, f); l.Checkout != f.Repo {
		t.Errorf("its checkout is %s", l.Checkout)
	}
	f.WantMessage("is gone, so it goes on from " + f.Repo)
}
