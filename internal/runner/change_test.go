package runner_test

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestDiffShowsTheWorktreeAndApplyTakesOnlyWhatWasJudged(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	judged := f.Run(f.Request("a", "write src/a.txt judged"))
	gittest.Write(t, judged.Worktree, gittest.Files{"src/a.txt": "edited\n"})

	var patch strings.Builder
	change, err := f.Runner.Reports.Change(t.Context(), "a", report.ChangeQuery{})
	check(t, err)
	check(t, change.Patch(t.Context(), &patch))
	if !strings.Contains(patch.String(), "-old\n+edited\n") || change.Tree == judged.Tree {
		t.Errorf("got the tree %s, and:\n%s", change.Tree, &patch)
	}
	_, _, err = f.Runner.Apply(t.Context(), "a", f.Repo, true)
	runnertest.WantRefused(t, err, "the verdict on lane a is stale")

	gittest.Write(t, judged.Worktree, gittest.Files{"src/a.txt": "judged\n"})
	_, checkout, err := f.Runner.Apply(t.Context(), "a", filepath.Join(f.Repo, "src"), false)
	check(t, err)
	if checkout != f.Repo || gittest.Read(t, f.Repo)["src/a.txt"] != "judged\n" {
		t.Errorf("%s has %v", checkout, gittest.Read(t, f.Repo))
	}
	if head := gittest.Git(t, f.Repo, "rev-parse", "HEAD"); head != judged.Base {
		t.Errorf("apply has made the commit %s", head)
	}
}

func TestRemoveLosesNoWorkUnlessForced(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "write src/a.txt new"))
	_, err := f.Runner.Remove(t.Context(), "a", false)
	runnertest.WantRefused(t, err, "removing lane a would lose work")

	kept, err := f.Runner.Remove(t.Context(), "a", true)
	check(t, err)
	if got := gittest.Git(t, f.Repo, "show", kept.Ref+":src/a.txt"); got != "new" {
		t.Errorf("%s has %q", kept.Ref, got)
	}
	wantNoTrace(t, f, "a")
	if _, err := f.Runner.Remove(t.Context(), "a", true); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("removing it again: %v", err)
	}
}

func TestALaneInUseIsNeverRemoved(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	added := f.Add(f.Request("a", "exit 0"))
	locked, err := f.Runner.Store.Lock(t.Context(), "a", 0)
	check(t, err)
	defer locked.Unlock()
	if _, err := f.Runner.Remove(t.Context(), "a", true); !errors.Is(err, store.ErrBusy) || !fileio.Exists(added.Worktree) {
		t.Errorf("got %v", err)
	}
}

// cannotPrune is a Runtime that fails to remove containers, so that no stranded lane can be recovered.
type cannotPrune struct{ container.Runtime }

var errCannotPrune = errors.New("cannot remove containers")

func (cannotPrune) Prune(context.Context, string, func(string) bool) ([]string, error) {
	return nil, errCannotPrune
}

func TestForceRemovesALaneThatCannotBeRecovered(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	locked, err := f.Runner.Store.Lock(t.Context(), "a", 0)
	check(t, err)
	_, err = locked.Start()
	check(t, err)
	locked.Unlock()
	f.Runner.Containers.Runtime = cannotPrune{f.Runtime}

	if _, err := f.Runner.Remove(t.Context(), "a", false); !errors.Is(err, errCannotPrune) {
		t.Errorf("without force: %v", err)
	}
	_, err = f.Runner.Remove(t.Context(), "a", true)
	check(t, err)
	wantNoTrace(t, f, "a")
}
