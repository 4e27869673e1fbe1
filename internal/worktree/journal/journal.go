// Package journal replaces files of the person's checkout, all of them or none,
// also if the process is killed or the power fails.
//
// Call Lock, and then Undo, which clears up after a process that died. To make
// a change, call TakeSnapshot, work out the new files, and pass both to Install.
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
//	new-N    the file that action N puts into the checkout, until it has
//	old-N    what action N took out of the checkout
//	journal  the list of actions; the checkout is touched only while it exists
//	done     the journal, renamed once every action is on the disk
//
// Every action is one rename, so these names show how far a killed apply came.
const (
	stagingName = ".laneward-apply"
	journalName = "journal"
	doneName    = "done"
)

func newName(action int) string { return "new-" + strconv.Itoa(action) }
func oldName(action int) string { return "old-" + strconv.Itoa(action) }

// A journal is what an apply is about to do.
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

// A transaction is a journal with the two directories that it is about.
type transaction struct {
	journal
	checkout, staging *os.Root
}

func (t *transaction) close() {
	t.checkout.Close()
	t.staging.Close()
}

// staged reports whether the staging directory holds that name.
func (t *transaction) isStaged(name string) bool {
	_, err := t.staging.Lstat(name)
	return err == nil
}

// begin puts the new files on the disk, and then the journal.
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

// flushCheckout puts on the disk the directories that the actions are in.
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

// discard removes the staging directory. The journal goes first, because with
// some of the other files gone it would tell a wrong story.
func (t *transaction) discard() error {
	if err := t.staging.Remove(journalName); err != nil && !fileio.IsMissing(err) {
		return err
	}
	return dirtree.RemoveAll(t.staging.Name())
}
