package worktree

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestApplyRefusesMidOperation(t *testing.T) {
	t.Parallel()
	r := newRepo(t, files{"a": "1\n", "b": "1\n"})
	w := newLane(t, r, nil)
	attempt(t, w, files{"b": "2\n"})
	tree := evidence(t, w).Tree
	run(t, r.Root, "switch", "-c", "other")
	commit(t, r.Root, files{"a": "other\n"})
	patch := run(t, r.Root, "format-patch", "-1", "-o", tempDir(t))
	commit(t, r.Root, files{"c": "1\n"})
	run(t, r.Root, "switch", "main")
	write(t, r.Root, files{"a": "stashed\n"})
	run(t, r.Root, "stash")
	commit(t, r.Root, files{"a": "2\n"})
	commit(t, r.Root, files{"a": "3\n"})
	linked := filepath.Join(tempDir(t), "linked")
	run(t, r.Root, "worktree", "add", "-b", "linked", linked)

	for _, checkout := range []*Repo{r, find(t, linked)} {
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
				_, _ = tryGit(checkout.Root, strings.Fields(command)...) // it stops at a conflict
			}
			wantInput(t, w.Apply(t.Context(), tree, checkout), tc.says, checkout.Root)
			equal(t, "b", read(t, checkout.Root)["b"], "1\n")
			for command := range strings.SplitSeq(tc.end, "; ") {
				run(t, checkout.Root, strings.Fields(command)...)
			}
		}
	}

	// What goes on in one checkout does not concern another.
	run(t, r.Root, "bisect", "start")
	check(t, w.Apply(t.Context(), tree, find(t, linked)))
	equal(t, "b", read(t, linked)["b"], "2\n")
}
