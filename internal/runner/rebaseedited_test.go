package runner_test

import (
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

var (
	asWritten   = gittest.Files{"src/a.txt": "greet('the whole world')\n"}
	asFormatted = gittest.Files{"src/a.txt": "greet(\"the whole world\");\n"}
)

// appliedAndFormatted returns a checkout that has lane a's change, reformatted and not committed. Lane b comes after a.
func appliedAndFormatted(t *testing.T) *runnertest.Fixture {
	t.Helper()
	f := runnertest.New(t, unchecked)
	runWriting(t, f, "a", asWritten)
	runWriting(t, f, "b", gittest.Files{"src/b.txt": "b\n"}, "a")
	_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
	check(t, err)
	gittest.Write(t, f.Repo, asFormatted)
	return f
}

func TestAChangeThatWasFormattedBeforeItsCommitIsTaken(t *testing.T) {
	t.Parallel()
	f := appliedAndFormatted(t)
	_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
	runnertest.WantRefused(t, err, "already applied")

	runGit(t, f.Repo, "commit -qam formatted")
	wantCompleted(t, rebase(t, f, "a", ""), "src/a.txt")
	late := runWriting(t, f, "late", gittest.Files{"src/late.txt": "late\n"}, "a")
	wantCompleted(t, late, "src/late.txt")
	wantFiles(t, late.Worktree, asFormatted)
	_, _, err = f.Runner.Apply(t.Context(), "late", f.Repo, false)
	check(t, err)
	_, err = f.Runner.RemoveApplied(t.Context(), "a")
	check(t, err)

	next := rebase(t, f, "b", "")
	wantCompleted(t, next, "src/b.txt")
	wantFiles(t, next.Worktree, asFormatted)
}

func TestARevisionOfAFormattedChangeBringsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	f := appliedAndFormatted(t)
	runGit(t, f.Repo, "commit -qam formatted")
	gittest.Write(t, checkAgain(t, f, "a").Worktree, gittest.Files{"src/more.txt": "more\n"})
	checkAgain(t, f, "a")
	wantCompleted(t, rebase(t, f, "a", ""), "src/more.txt")
}

func TestARivalOnAnotherBranchConflictsWithAnAppliedChange(t *testing.T) {
	t.Parallel()
	f := appliedAndFormatted(t)
	runGit(t, f.Repo, "commit -qam formatted")
	runGit(t, f.Repo, "switch -qc rival HEAD^")
	gittest.Write(t, f.Repo, gittest.Files{"src/a.txt": "greet('the whole town')\n"})
	runGit(t, f.Repo, "commit -qam rival")
	runGit(t, f.Repo, "switch -q -")

	_, _, err := f.Runner.Rebase(t.Context(), "b", "rival")
	runnertest.WantRefused(t, err, "conflicts with the new base")
	wantStatus(t, rebase(t, f, "a", "rival"), lane.Failed)
}
