package journal_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/journal"
)

func TestUndoAfterEveryAction(t *testing.T) {
	root := gittest.Init(t, gittest.Files{"edited": "1\n2\n3\n4\n", "link": "-> a", "moved/from": "m", "tofile/a": "1", "todir": "1"})
	change := gittest.Files{"edited": "one\n2\n3\nmine\n", "link": "-> b", "moved/from": gittest.Gone, "to/here": "m", "tofile": "#!", "tofile/a": gittest.Gone, "todir": gittest.Gone, "todir/a": "2"}
	gittest.Write(t, root, gittest.Files{"edited": "1\n2\n3\nmine\n"})
	before := gittest.Read(t, root)

	for n, actions := 0, 0; n <= actions; n++ {
		actions = halfApply(t, root, change, n)
		now := gittest.Read(t, root)
		contains(t, now["edited"], "mine")
		contains(t, now["link"], "-> ")
		contains(t, now["moved/from"]+now["to/here"], "m")
		equal(t, "outcome", undoApply(t, root), journal.UndoResult{Undone: true})
		equal(t, fmt.Sprint("checkout after ", n), gittest.Read(t, root), before)
		equal(t, "a new directory is left", fileio.Exists(root+"/to"), false)
	}
	equal(t, "with nothing to undo", undoApply(t, root), journal.UndoResult{})
}

func TestUndoLeavesLaterWork(t *testing.T) {
	root := gittest.Init(t, gittest.Files{"a": "1", "committed": "1", "deleted": "1", "edited": "1", "last": "1", "reset": "1"})
	change := gittest.Files{"a": "2", "committed": "2", "deleted": gittest.Gone, "edited": "2", "last": gittest.Gone, "new/a": "2", "new/b": "2", "reset": "2"}
	before := gittest.Read(t, root)
	halfApply(t, root, change, 8) // all but the deletion of last
	later := gittest.Files{"committed": "2", "deleted": "mine", "edited": "3", "last": "mine", "new/a": "3", "reset": "1"}
	gittest.Write(t, root, later)
	gittest.Git(t, root, "commit", "-m", "In between", "committed")

	equal(t, "outcome", undoApply(t, root), journal.UndoResult{Undone: true, Edited: []string{"committed", "deleted", "edited", "new/a"}})
	maps.Copy(before, later)
	equal(t, "checkout", gittest.Read(t, root), before)
}

func TestApplyClearsUpInAMovedCheckout(t *testing.T) {
	root := gittest.Init(t, gittest.Files{"a": "1", "b": "1"})
	change := gittest.Files{"a": "2", "b": "2"}
	w, tree := laneWith(t, root, change)
	halfApply(t, root, change, 1)
	gittest.Git(t, root, "clean", "-fdx")
	moved := filepath.Join(gittest.TempDir(t), "moved")
	check(t, os.Rename(root, moved))
	check(t, os.Symlink(moved, root)) // for the lane's objects
	check(t, w.Apply(t.Context(), tree, find(t, moved)))
	equal(t, "checkout", gittest.Read(t, moved), gittest.Files{"a": "2", "b": "2"})
}

func TestApplySparesAFileSavedWhileItRuns(t *testing.T) {
	for _, name := range []string{"replaced", "deleted", "new"} {
		root := gittest.Init(t, gittest.Files{"a": "1", "replaced": "1", "deleted": "1"})
		change := gittest.Files{"a": "2", "replaced": "2", "deleted": gittest.Gone, "new": "2"}
		tx, before := prepareApply(t, root, change)
		gittest.Write(t, root, gittest.Files{name: "mine"})
		want := gittest.Read(t, root)
		contains(t, fmt.Sprint(tx.Commit(before)), name+": ")
		tx.Close()
		undoApply(t, root)
		equal(t, "checkout", gittest.Read(t, root), want)
	}
}

func TestUndoInACheckoutOnAnotherFileSystem(t *testing.T) {
	root := gittest.Init(t, gittest.Files{"a": "1", "b": "1"})
	elsewhere, err := os.MkdirTemp("/dev/shm", "laneward-test-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(elsewhere)) })
	gittest.Git(t, root, "worktree", "add", "--detach", elsewhere)
	change := gittest.Files{"a": "2", "b": "2"}
	w, tree := laneWith(t, elsewhere, change)

	halfApply(t, elsewhere, change, 1)
	equal(t, "what git add would take", gittest.Git(t, elsewhere, "status", "--short"), " M a")
	undoApply(t, elsewhere)
	equal(t, "checkout", gittest.Read(t, elsewhere), gittest.Files{"a": "1", "b": "1"})
	check(t, w.Apply(t.Context(), tree, find(t, elsewhere)))
	equal(t, "checkout", gittest.Read(t, elsewhere), gittest.Files{"a": "2", "b": "2"})
}
