package apply

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/journal"
)

// notesDir holds a note for each apply that has begun and not ended: a
// symlink to the checkout, named for the lane. While that lane's lock is free,
// the note is of a process that died.
func notesDir(dirs home.Dirs) string { return filepath.Join(dirs.State, "applying") }

// UndoAll clears up after every apply that was killed, and says what became of
// it. Every command calls it first; with nothing to do, it reads one empty directory.
func UndoAll(ctx context.Context, dirs home.Dirs, reporter progress.Reporter) {
	notes, _ := os.ReadDir(notesDir(dirs)) // there may be none yet
	for _, note := range notes {
		id := note.Name()
		// A process that was killed a moment ago may still have the lock.
		unlock, err := filelock.TryFor(ctx, store.LockPath(dirs, id), store.LockTimeout)
		if err != nil {
			continue
		}
		if err := undo(ctx, dirs, id, reporter.For(id)); err != nil {
			reporter.Warn(id, fault.Line(err, "; "))
		}
		unlock()
	}
}

// undo acts on the note of one lane, if it has one. The caller holds the lane's lock.
func undo(ctx context.Context, dirs home.Dirs, id string, say progress.Printer) error {
	note := filepath.Join(notesDir(dirs), id)
	checkout, err := os.Readlink(note)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	what := "its apply to " + checkout + " was cut short"
	if _, err := os.Lstat(filepath.Join(checkout, ".git")); errors.Is(err, fs.ErrNotExist) {
		say.Warn("%s, and that checkout is gone; if it has moved, run this there: laneward apply %s", what, id)
		return os.Remove(note)
	}

	outcome, err := (&worktree.Repo{Root: checkout}).UndoApply(ctx)
	switch {
	case err != nil && fault.HintOf(err) != "":
		return fmt.Errorf("%s: %w", what, err)
	case err != nil:
		return fault.Host("%s, and cannot be undone: %w", what, err).Hint("put that right, and the next laneward command undoes it")
	case outcome.Finished:
		say.Warn("%s after the last file, and is now finished", what)
	case len(outcome.Edited) > 0:
		say.Warn("%s and is now undone, except for what you have changed since: %s; to apply it again: laneward apply %s", what, plain.Some(outcome.Edited), id)
	case outcome.Undone:
		say.Warn("%s and is now undone; to apply it again: laneward apply %s", what, id)
	default:
		say.Warn("%s with nothing left to be finished or undone; to be sure that the change is there: laneward apply %s", what, id)
	}
	return os.Remove(note)
}

// applyUnderNote applies the judged change under a note, by which the next command
// finds the checkout if this one is killed.
func (j Job) applyUnderNote(ctx context.Context) error {
	// UndoAll passes over the note of a lane that is in use at the time.
	if err := undo(ctx, j.Dirs, j.Locked.ID, j.Say); err != nil {
		return err
	}
	notes := notesDir(j.Dirs)
	if err := os.MkdirAll(notes, 0o700); err != nil {
		return err
	}
	notesRoot, err := os.OpenRoot(notes)
	if err != nil {
		return err
	}
	defer notesRoot.Close()
	note := filepath.Join(notes, j.Locked.ID)
	if err := os.Symlink(j.Into.Root, note); err != nil {
		return err
	}
	err = fileio.Flush(notesRoot, []string{"."})
	if err == nil {
		err = j.Locked.Tree.Apply(ctx, j.Locked.Lane.Verdict.Tree, j.Into)
	}
	if errors.Is(err, journal.ErrHalfApplied) {
		return err
	}
	return errors.Join(err, os.Remove(note))
}
