package worktree

import (
	"fmt"
	"os"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

func TestUnsaved(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1", ".gitignore": "*.log\n"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"x.log": "1", ".cache/.gitignore": "*"})
	equal(t, "with ignored files", unsaved(t, w), "")

	runLane(t, w, gittest.Files{"a": "2", "new": "1"})
	equal(t, "with changes", unsaved(t, w), "there are uncommitted changes to a, new")
	gittest.Git(t, w.Path(), "commit", "-am", "On the branch")
	held := "no other branch or tag holds commit " + gittest.Git(t, w.Path(), "rev-parse", "--short", "HEAD") + " (On the branch)"
	equal(t, "with a commit", unsaved(t, w), held+"\nthere are uncommitted changes to new")
	gittest.Git(t, r.Root, "merge", w.Branch)
	equal(t, "after the merge", unsaved(t, w), "there are uncommitted changes to new")

	gittest.Git(t, w.Path(), "switch", "--detach")
	gittest.Git(t, w.Path(), "add", "new")
	gittest.Git(t, w.Path(), "commit", "-m", "Detached")
	contains(t, unsaved(t, w), "(Detached)")
	gittest.Git(t, w.Path(), "tag", "kept")
	equal(t, "with a tag", unsaved(t, w), "")

	gittest.Write(t, w.Path(), gittest.Files{"staged": "1"})
	gittest.Git(t, w.Path(), "add", "staged")
	gittest.Write(t, w.Path(), gittest.Files{"staged": gittest.Gone})
	contains(t, unsaved(t, w), "staged")
}

func TestRemoveCopes(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, *Worktree){
		"a deleted worktree": func(t *testing.T, w *Worktree) {
			check(t, os.RemoveAll(w.Path()))
			gittest.Git(t, w.Repo.Root, "worktree", "prune")
		},
		"a deleted lane directory": func(t *testing.T, w *Worktree) { check(t, os.RemoveAll(w.Dir)) },
		"a deleted branch":         func(t *testing.T, w *Worktree) { gittest.Git(t, w.Repo.Root, "update-ref", "-d", w.branchRef()) },
		"a lent worktree":          func(t *testing.T, w *Worktree) { check(t, w.Lend(-1, -1)) },
		"closed directories": func(t *testing.T, w *Worktree) {
			gittest.Write(t, w.Path(), gittest.Files{"tmp/d/e/a": "1"})
			check(t, os.Chmod(w.Path()+"/tmp/d/e", 0o500))
			check(t, os.Chmod(w.Path()+"/tmp/d", 0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLane(t, newRepo(t, gittest.Files{".gitignore": "tmp/"}), nil)
			damage(t, w)
			equal(t, "unsaved", unsaved(t, w), "")
			check(t, w.Remove(t.Context()))
			wantNoTrace(t, w)
			check(t, w.Remove(t.Context()))
		})
	}
}

func TestDeletedRepository(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), nil)
	check(t, w.Lend(-1, -1))
	check(t, os.RemoveAll(w.Repo.Root))
	_, err := w.Reclaim(t.Context())
	check(t, err)
	_, err = w.Evidence(t.Context())
	wantInputError(t, err, "repository", "is gone")
	contains(t, unsaved(t, w), "the only copy")
	check(t, w.Remove(t.Context()))
	equal(t, "the lane's directory exists", fileio.Exists(w.Dir), false)
}

func TestRemoveSparesOthers(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	w := newLane(t, r, nil)
	gittest.Git(t, r.Root, "worktree", "remove", w.Path())
	heir := describeLane(t, r, "heir") // gets the name that git knew w by
	check(t, heir.Create(t.Context(), nil))
	gittest.Git(t, r.Root, "switch", w.Branch)

	contains(t, fmt.Sprint(w.Remove(t.Context())), w.Branch)
	equal(t, "the checkout", gittest.Git(t, r.Root, "status", "-sb"), "## lane/one")
	equal(t, "the other lane", gittest.Git(t, heir.Path(), "status", "-sb"), "## lane/heir")
	equal(t, "its git directory exists", fileio.Exists(w.GitDir()), false)

	gittest.Git(t, r.Root, "switch", "main")
	check(t, w.Remove(t.Context()))
	wantNoTrace(t, w)
}

func TestRemoveFinishesDespiteAStaleLock(t *testing.T) {
	prereq.Slow(t)
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), nil)
	gittest.Write(t, w.Repo.CommonDir, gittest.Files{w.branchRef() + ".lock": ""})
	contains(t, fmt.Sprint(w.Remove(t.Context())), "lane/one is still a branch", "one.lock")
	equal(t, "unsaved", unsaved(t, w), "")
	check(t, w.Remove(t.Context()))
	wantNoTrace(t, w)
	check(t, w.Create(t.Context(), nil))
}

func TestHalfRemovedFilesAreNoChange(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1", "b": "1"}), nil)
	// This is the state that a kill leaves.
	check(t, os.Rename(w.Path(), w.trashDir()))
	gittest.Write(t, w.trashDir(), gittest.Files{"a": gittest.Gone})
	equal(t, "unsaved", unsaved(t, w), "")
	equal(t, "kept", keepWork(t, w, KeepOptions{}).Ref, "")
	check(t, w.Remove(t.Context()))
	wantNoTrace(t, w)
}

func TestReleaseBaseLeavesTheBranch(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	w := newLane(t, r, nil)
	unknown, err := FromDir(w.Dir)
	check(t, err)
	check(t, os.RemoveAll(w.Dir))
	check(t, unknown.ReleaseBase(t.Context()))
	equal(t, "refs", gittest.Git(t, r.Root, "for-each-ref", "--format=%(refname)", "refs/laneward", "refs/heads/lane"), w.branchRef())
}
