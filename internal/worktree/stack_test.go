package worktree

import (
	"os"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestStackOn(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "a\n", "b": "b\n"})
	change := func(id string, tree gittest.Files) (*Worktree, string) {
		w := describeLane(t, r, id)
		check(t, w.Create(t.Context(), nil))
		runLane(t, w, tree)
		return w, evidence(t, w).Tree
	}
	stack := func(onto string, w *Worktree, tree string) string {
		commit, err := w.StackOn(t.Context(), onto, tree)
		check(t, err)
		return commit
	}
	left, leftTree := change("left", gittest.Files{"a": "left\n"})
	right, rightTree := change("right", gittest.Files{"b": "right\n"})
	both := stack(stack(left.Base, left, leftTree), right, rightTree)
	equal(t, "the files", gittest.Git(t, r.Root, "show", both+":a", both+":b"), "left\nright")
	equal(t, "a change taken in twice", stack(both, left, leftTree), both)

	rival, rivalTree := change("rival", gittest.Files{"a": "rival\n"})
	_, err := rival.StackOn(t.Context(), both, rivalTree)
	wantInputError(t, err, "lane/rival conflicts in a")

	// Simulate a kill between making the branch and recording that.
	check(t, rival.Remove(t.Context()))
	gittest.Git(t, r.Root, "branch", rival.Branch)
	check(t, os.MkdirAll(rival.hostPath(""), 0o700))
	rival.Base = both
	check(t, rival.Recreate(t.Context(), nil))
	equal(t, "the new branch", gittest.Git(t, r.Root, "rev-parse", rival.Branch), both)
	wantChanges(t, rival)
}
