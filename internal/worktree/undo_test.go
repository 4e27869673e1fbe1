package worktree

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// halfApply does what Apply does up to its nth action, and leaves things as a
// kill would. It returns how many actions there are.
func halfApply(t *testing.T, w *Worktree, tree string, n int) (actions int) {
	t.Helper()
	tx, before := prepareApply(t, w, tree)
	defer tx.close()
	check(t, tx.begin())
	for i := range min(n, len(tx.Actions)) {
		check(t, tx.perform(i, before))
	}
	return len(tx.Actions)
}

func prepareApply(t *testing.T, w *Worktree, tree string) (*transaction, stamps) {
	t.Helper()
	place, err := w.Repo.lockApply(t.Context())
	check(t, err)
	defer place.unlock()
	check(t, os.Mkdir(place.stagingDir(), 0o700))
	tx, err := place.open(place.stagingDir())
	check(t, err)
	tx.Head = gittest.Git(t, w.Repo.Root, "rev-parse", "HEAD")
	base, err := w.baseline()
	check(t, err)
	deltas, err := w.compare(t.Context(), tree)
	check(t, err)
	before := stampFiles(tx.checkout, deltas)
	steps, err := w.plan(t.Context(), deltas, tx.checkout)
	check(t, err)
	check(t, w.prepare(t.Context(), base, steps, tx))
	return tx, before
}

func undoApply(t *testing.T, r *Repo) CutShort {
	t.Helper()
	outcome, err := r.UndoApply(t.Context())
	check(t, err)
	equal(t, "the staging directory is left", fileio.Exists(filepath.Join(r.CommonDir, stagingName)) || fileio.Exists(filepath.Join(r.Root, stagingName)), false)
	return outcome
}

func TestUndoAfterEveryAction(t *testing.T) {
	r := newRepo(t, gittest.Files{"edited": "1\n2\n3\n4\n", "link": "-> a", "moved/from": "m", "tofile/a": "1", "todir": "1"})
	w := newLane(t, r, nil)
	attempt(t, w, gittest.Files{"edited": "one\n2\n3\n4\n", "link": "-> b", "moved": gittest.Gone, "to/here": "m", "tofile": "#!", "todir/a": "2"})
	tree := evidence(t, w).Tree
	gittest.Write(t, r.Root, gittest.Files{"edited": "1\n2\n3\nmine\n"})
	before := gittest.Read(t, r.Root)

	for n, actions := 0, 0; n <= actions; n++ {
		actions = halfApply(t, w, tree, n)
		now := gittest.Read(t, r.Root)
		contains(t, now["edited"], "mine")
		contains(t, now["link"], "-> ")
		contains(t, now["moved/from"]+now["to/here"], "m")
		equal(t, "outcome", undoApply(t, r), CutShort{Undone: true})
		equal(t, fmt.Sprint("checkout after ", n), gittest.Read(t, r.Root), before)
		equal(t, "a new directory is left", fileio.Exists(r.Root+"/to"), false)
	}
	equal(t, "with nothing to undo", undoApply(t, r), CutShort{})
}

func TestUndoLeavesLaterWork(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1", "committed": "1", "deleted": "1", "edited": "1", "last": "1", "reset": "1"})
	w := newLane(t, r, nil)
	attempt(t, w, gittest.Files{"a": "2", "committed": "2", "deleted": gittest.Gone, "edited": "2", "last": gittest.Gone, "new/a": "2", "new/b": "2", "reset": "2"})
	before := gittest.Read(t, r.Root)
	halfApply(t, w, evidence(t, w).Tree, 8) // all but the deletion of last
	later := gittest.Files{"committed": "2", "deleted": "mine", "edited": "3", "last": "mine", "new/a": "3", "reset": "1"}
	gittest.Write(t, r.Root, later)
	gittest.Git(t, r.Root, "commit", "-m", "In between", "committed")

	equal(t, "outcome", undoApply(t, r), CutShort{Undone: true, Edited: []string{"committed", "deleted", "edited", "new/a"}})
	maps.Copy(before, later)
	equal(t, "checkout", gittest.Read(t, r.Root), before)
}

func TestApplyClearsUpInAMovedCheckout(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1", "b": "1"})
	w := newLane(t, r, nil)
	attempt(t, w, gittest.Files{"a": "2", "b": "2"})
	tree := evidence(t, w).Tree
	halfApply(t, w, tree, 1)
	gittest.Git(t, r.Root, "clean", "-fdx")
	moved := filepath.Join(gittest.TempDir(t), "moved")
	check(t, os.Rename(r.Root, moved))
	check(t, os.Symlink(moved, r.Root)) // for the lane's objects
	check(t, w.Apply(t.Context(), tree, find(t, moved)))
	equal(t, "checkout", gittest.Read(t, moved), gittest.Files{"a": "2", "b": "2"})
}

func TestApplySparesAFileSavedWhileItRuns(t *testing.T) {
	for _, name := range []string{"replaced", "deleted", "new"} {
		r := newRepo(t, gittest.Files{"a": "1", "replaced": "1", "deleted": "1"})
		w := newLane(t, r, nil)
		attempt(t, w, gittest.Files{"a": "2", "replaced": "2", "deleted": gittest.Gone, "new": "2"})
		tx, before := prepareApply(t, w, evidence(t, w).Tree)
		gittest.Write(t, r.Root, gittest.Files{name: "mine"})
		want := gittest.Read(t, r.Root)
		contains(t, fmt.Sprint(tx.commit(before)), name+": ")
		tx.close()
		undoApply(t, r)
		equal(t, "checkout", gittest.Read(t, r.Root), want)
	}
}

func TestUndoInACheckoutOnAnotherFileSystem(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1", "b": "1"})
	elsewhere, err := os.MkdirTemp("/dev/shm", "laneward-test-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(elsewhere)) })
	gittest.Git(t, r.Root, "worktree", "add", "--detach", elsewhere)
	linked := find(t, elsewhere)
	w := newLane(t, linked, nil)
	attempt(t, w, gittest.Files{"a": "2", "b": "2"})
	tree := evidence(t, w).Tree

	halfApply(t, w, tree, 1)
	equal(t, "what git add would take", gittest.Git(t, elsewhere, "status", "--short"), " M a")
	undoApply(t, linked)
	equal(t, "checkout", gittest.Read(t, linked.Root), gittest.Files{"a": "1", "b": "1"})
	check(t, w.Apply(t.Context(), tree, linked))
	equal(t, "checkout", gittest.Read(t, linked.Root), gittest.Files{"a": "2", "b": "2"})
}
