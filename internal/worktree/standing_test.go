package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/taken"
	"github.com/laneward/laneward/test/prereq"
)

func standingOf(t *testing.T, w *Worktree, tree string) taken.Standing {
	t.Helper()
	standings, err := taken.Standings(t.Context(), w.Repo, []taken.LaneTree{{Lane: w.Taken(), Tree: tree}})
	check(t, err)
	return standings[0]
}

// wantStanding asks twice, so that the second answer is one that was stored.
func wantStanding(t *testing.T, w *Worktree, tree string, applied bool) {
	t.Helper()
	equal(t, "applied", standingOf(t, w, tree).Applied, applied)
	equal(t, "applied, when asked again", standingOf(t, w, tree).Applied, applied)
}

const nineLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

// laneWithEdit returns a lane that has made an edit in a repository whose file a has nineLines.
func laneWithEdit(t *testing.T, edit gittest.Files) (w *Worktree, dir, tree string) {
	t.Helper()
	r := newRepo(t, gittest.Files{"a": nineLines})
	w = newLane(t, r, nil)
	runLane(t, w, edit)
	return w, r.Root, evidence(t, w).Tree
}

func TestStandingFollowsHEAD(t *testing.T) {
	prereq.Slow(t)
	for name, take := range map[string][]string{"merge": {"merge", "--no-commit"}, "squash": {"merge", "--squash"}, "cherry-pick": {"cherry-pick", "-n"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, dir, tree := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:]})
			gittest.Commit(t, w.Path(), nil)
			gittest.Commit(t, dir, gittest.Files{"a": nineLines + "10\n"})
			gittest.Git(t, dir, "branch", "before")
			equal(t, "standing", standingOf(t, w, tree), taken.Standing{Behind: 1})

			gittest.Git(t, dir, append(take, w.Branch)...)
			wantStanding(t, w, tree, true)
			gittest.Commit(t, dir, nil)
			gittest.Commit(t, dir, gittest.Files{"a": "rewritten\n"})
			wantStanding(t, w, tree, true)

			gittest.Git(t, dir, "switch", "before")
			equal(t, "standing on the other branch", standingOf(t, w, tree), taken.Standing{Behind: 1})
			gittest.Git(t, dir, "switch", "main")
			wantStanding(t, w, tree, true)
		})
	}
}

func TestEditsAfterAnUndoneApplyAreNotTheLanes(t *testing.T) {
	t.Parallel()
	w, dir, tree := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:]})
	check(t, w.Apply(t.Context(), tree, w.Repo))
	gittest.Git(t, dir, "stash")
	wantStanding(t, w, tree, false)
	gittest.Git(t, dir, "stash", "pop")
	wantStanding(t, w, tree, true)
	gittest.Write(t, dir, gittest.Files{"a": "ONE" + nineLines[1:]})
	wantStanding(t, w, tree, true)

	gittest.Git(t, dir, "checkout", ".")
	wantStanding(t, w, tree, false)
	gittest.Write(t, dir, gittest.Files{"a": "uno" + nineLines[1:]})
	wantStanding(t, w, tree, false)
	gittest.Commit(t, dir, nil)
	wantStanding(t, w, tree, false)
	contains(t, unsaved(t, w), "uncommitted changes to a")
}

func TestACommitOfTheChangeCountsAfterOneThatRewroteIt(t *testing.T) {
	t.Parallel()
	w, dir, tree := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:]})
	check(t, w.Apply(t.Context(), tree, w.Repo))
	gittest.Commit(t, dir, gittest.Files{"a": "uno" + nineLines[1:]})
	wantStanding(t, w, tree, false)
	gittest.Commit(t, dir, gittest.Files{"a": "one" + nineLines[1:] + "10\n"})
	gittest.Commit(t, dir, gittest.Files{"a": "rewritten\n"})
	wantStanding(t, w, tree, true)
	wantApplied(t, w, JudgedChange{Branch: w.Branch, Base: w.Base, Tree: tree}, true)
}

func TestACommitThatDeletesTheEditedFileLeavesNoTrace(t *testing.T) {
	t.Parallel()
	w, dir, tree := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:]})
	check(t, w.Apply(t.Context(), tree, w.Repo))
	gittest.Commit(t, dir, gittest.Files{"a": gittest.Gone})
	wantStanding(t, w, tree, false)
	gittest.Commit(t, dir, gittest.Files{"b": "other\n"}) // the next search starts from stored findings
	wantStanding(t, w, tree, false)
}

func TestSwitchingBranchesUndoesNoApply(t *testing.T) {
	t.Parallel()
	w, dir, tree := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:]})
	check(t, w.Apply(t.Context(), tree, w.Repo))
	gittest.Git(t, dir, "switch", "-c", "feature")
	gittest.Commit(t, dir, gittest.Files{"a": "ONE" + nineLines[1:]})
	gittest.Git(t, dir, "switch", "main")
	wantStanding(t, w, tree, false)
	gittest.Git(t, dir, "merge", "feature")
	wantStanding(t, w, tree, true)
}

func TestARevisionThatOnlyTakesOutIsNotApplied(t *testing.T) {
	t.Parallel()
	w, dir, first := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:] + "10\n", "b": "new\n"})
	check(t, w.Apply(t.Context(), first, w.Repo))
	for _, revision := range []gittest.Files{{"b": gittest.Gone}, {"a": "one" + nineLines[1:]}} {
		runLane(t, w, revision)
		tree := evidence(t, w).Tree
		wantStanding(t, w, tree, false)
		gittest.Write(t, dir, revision)
		wantStanding(t, w, tree, true)
	}
}

func TestAnOlderBranchDoesNotTakeADeletion(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": nineLines})
	gittest.Git(t, r.Root, "switch", "-c", "older")
	gittest.Commit(t, r.Root, gittest.Files{"a": "one" + nineLines[1:]})
	gittest.Git(t, r.Root, "switch", "main")
	gittest.Commit(t, r.Root, gittest.Files{"a": nineLines + "10\n"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a": nineLines})
	tree := evidence(t, w).Tree

	gittest.Git(t, r.Root, "merge", "--no-edit", "older")
	equal(t, "standing", standingOf(t, w, tree), taken.Standing{Behind: 2})
	gittest.Commit(t, r.Root, gittest.Files{"a": "one" + nineLines[1:]})
	gittest.Commit(t, r.Root, gittest.Files{"a": "rewritten\n"})
	wantStanding(t, w, tree, true)
}

func TestStandingInACheckoutThatConvertsLineEndings(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1\n2\n", ".gitattributes": "a text eol=crlf\n"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a": "one\r\n2\r\n"})
	tree := evidence(t, w).Tree
	gittest.Write(t, r.Root, gittest.Files{"a": "1\r\n2\r\n"})
	wantStanding(t, w, tree, false)
	gittest.Write(t, r.Root, gittest.Files{"a": "one\r\n2\r\n"})
	wantStanding(t, w, tree, true)
}

func TestStandingSurvivesItsCachesBeingEmptied(t *testing.T) {
	t.Parallel()
	w, dir, tree := laneWithEdit(t, gittest.Files{"b": "new\n"})
	gittest.Commit(t, dir, gittest.Files{"b": "new\n"})
	wantStanding(t, w, tree, true)
	files, err := filepath.Glob(filepath.Join(w.Cache, "standings-*"))
	check(t, err)
	equal(t, "files of answers", len(files), 1)
	check(t, os.Truncate(files[0], 0))
	check(t, os.Truncate(w.hostPath("findings-"+tree), 10))
	equal(t, "standing", standingOf(t, w, tree), taken.Standing{Applied: true, Behind: 1})
}

func TestAnOlderBranchDoesNotPassForEditsOfAnApply(t *testing.T) {
	t.Parallel()
	w, dir, tree := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:]})
	gittest.Git(t, dir, "switch", "-c", "other")
	gittest.Commit(t, dir, gittest.Files{"a": "uno" + nineLines[1:]})
	gittest.Git(t, dir, "switch", "main")
	check(t, w.Apply(t.Context(), tree, w.Repo))
	gittest.Git(t, dir, "switch", "--discard-changes", "other")
	wantStanding(t, w, tree, false)
}

func TestALookFromAnotherCheckoutUndoesNoApply(t *testing.T) {
	t.Parallel()
	w, dir, tree := laneWithEdit(t, gittest.Files{"a": "one" + nineLines[1:]})
	check(t, w.Apply(t.Context(), tree, w.Repo))
	gittest.Write(t, dir, gittest.Files{"a": "ONE" + nineLines[1:]})
	other := &gitrepo.Repo{Root: filepath.Join(gittest.TempDir(t), "other"), CommonDir: w.Repo.CommonDir}
	gittest.Git(t, dir, "worktree", "add", "--detach", other.Root)
	there, err := taken.Standings(t.Context(), other, []taken.LaneTree{{Lane: w.Taken(), Tree: tree}})
	check(t, err)
	equal(t, "applied there", there[0].Applied, false)
	wantStanding(t, w, tree, true)
}
