// Package journal replaces files in the person's checkout, either all of them or
// none, even if the process is killed or the power fails.
//
// Call Lock, and then Undo, which cleans up after a process that died. To make a
// change, call TakeSnapshot, work out the new files, and pass both to Install.
package journal

import (
	"encoding/gob"
	"os"
	"path"
	"strconv"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// An apply works from a staging directory, which holds:
//
//	new-N    the file that action N puts into the checkout; gone once it has done so
//	old-N    what action N took out of the checkout
//	journal  the list of actions; the checkout is touched only while it exists
//	done     the journal, renamed once every action is on the disk
//
// Every action is one rename, so these names show how far a killed apply got.
const (
	stagingName = ".laneward-apply"
	journalName = "journal"
	doneName    = "done"
)

func newName(action int) string { return "new-" + strconv.Itoa(action) }
func oldName(action int) string { return "old-" + strconv.Itoa(action) }

// A journal lists what an apply is about to do. It is stored with gob, so its
// field names and those of action must not change.
type journal struct {
	Head    string // the checkout's commit at the time
	Actions []action
}

type action struct {
	Kind actionKind
	Path string
	Sum  string // of the new file, as sumFile gives it
}

type actionKind string

const (
	actionAdd     actionKind = "add"
	actionReplace actionKind = "replace"
	actionDelete  actionKind = "delete"
	actionMkdir   actionKind = "mkdir"
	actionRmdir   actionKind = "rmdir" // of a directory that holds no files
)

// A transaction is a journal with its checkout and staging directory open.
type transaction struct {
	journal
	checkout, staging *os.Root
}

func (t *transaction) close() {
	t.checkout.Close()
	t.staging.Close()
}

// isStaged reports whether the staging directory holds that name.
func (t *transaction) isStaged(name string) bool {
	_, err := t.staging.Lstat(name)
	return err == nil
}

// begin flushes the staged files to disk, and then puts the journal in place.
func (t *transaction) begin() error {
	const draft = journalName + ".new"
	f, err := t.staging.Create(draft)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := gob.NewEncoder(f).Encode(t.journal); err != nil {
		return err
	}
	names := []string{draft}
	for i := range t.Actions {
		names = append(names, newName(i), oldName(i))
	}
	if err := fileio.Flush(t.staging, names); err != nil {
		return err
	}
	if err := t.staging.Rename(draft, journalName); err != nil {
		return err
	}
	return fileio.Flush(t.staging, []string{"."})
}

func (t *transaction) readJournal() error {
	f, err := t.staging.Open(journalName)
	if err != nil {
		return err
	}
	defer f.Close()
	return gob.NewDecoder(f).Decode(&t.journal)
}

// flushCheckout flushes the checkout's directories that the actions changed.
func (t *transaction) flushCheckout() error {
	seen := map[string]bool{}
	var dirs []string
	for _, a := range t.Actions {
		for dir := path.Dir(a.Path); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			dirs = append(dirs, dir)
		}
	}
	return fileio.Flush(t.checkout, dirs)
}

// discard removes the staging directory. It deletes the journal first, because
// Undo would misread a journal whose staged files are partly gone.
func (t *transaction) discard() error {
	if err := t.staging.Remove(journalName); err != nil && !fileio.IsMissing(err) {
		return err
	}
	return dirtree.RemoveAll(t.staging.Name())
}
