package worktree

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestApplyRefusesMidOperation(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1\n", "b": "1\n"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"b": "2\n"})
	tree := evidence(t, w).Tree
	gittest.Git(t, r.Root, "switch", "-c", "other")
	gittest.Commit(t, r.Root, gittest.Files{"a": "other\n"})
	patch := gittest.Git(t, r.Root, "format-patch", "-1", "-o", gittest.TempDir(t))
	gittest.Commit(t, r.Root, gittest.Files{"c": "1\n"})
	gittest.Git(t, r.Root, "switch", "main")
	gittest.Write(t, r.Root, gittest.Files{"a": "stashed\n"})
	gittest.Git(t, r.Root, "stash")
	gittest.Commit(t, r.Root, gittest.Files{"a": "2\n"})
	gittest.Commit(t, r.Root, gittest.Files{"a": "3\n"})
	linked := filepath.Join(gittest.TempDir(t), "linked")
	gittest.Git(t, r.Root, "worktree", "add", "-b", "linked", linked)

	for _, checkout := range []*gitrepo.Repo{r, find(t, linked)} {
		for _, tc := range []struct{ start, says, end string }{
			{"rebase --merge other", "a rebase", "rebase --abort"},
			{"rebase --apply other", "a rebase", "rebase --abort"},
			{"merge other", "a merge", "merge --abort"},
			{"cherry-pick other~", "a cherry-pick", "cherry-pick --abort"},
			{"cherry-pick other~ other; commit -am Resolved", "a series", "cherry-pick --quit; reset --hard HEAD~"},
			{"revert HEAD~", "a revert", "revert --abort"},
			{"am " + patch, "git am", "am --abort"},
			{"bisect start", "a bisection", "bisect reset"},
			{"stash pop", "unresolved conflicts", "reset --hard"},
		} {
			for command := range strings.SplitSeq(tc.start, "; ") {
				_, _ = gittest.TryGit(checkout.Root, strings.Fields(command)...) // it stops at a conflict
			}
			wantInputError(t, w.Apply(t.Context(), tree, checkout), tc.says, checkout.Root)
			equal(t, "b", gittest.Read(t, checkout.Root)["b"], "1\n")
			for command := range strings.SplitSeq(tc.end, "; ") {
				gittest.Git(t, checkout.Root, strings.Fields(command)...)
			}
		}
	}

	// What goes on in one checkout does not concern another.
	gittest.Git(t, r.Root, "bisect", "start")
	check(t, w.Apply(t.Context(), tree, find(t, linked)))
	equal(t, "b", gittest.Read(t, linked)["b"], "2\n")
}
