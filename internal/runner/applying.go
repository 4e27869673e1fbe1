package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/journal"
)

// applyNotes holds a note for each apply that has begun and not ended: a
// symlink to the checkout, named for the lane. While that lane's lock is free,
// the note is of a process that died.
func applyNotes(dirs home.Dirs) string { return filepath.Join(dirs.State, "applying") }

// UndoApplies clears up after every apply that was killed, and says what became
// of it. Every command calls it first; with nothing to do, it reads one empty directory.
func UndoApplies(ctx context.Context, dirs home.Dirs, progress Progress) {
	notes, _ := os.ReadDir(applyNotes(dirs)) // there may be none yet
	for _, note := range notes {
		id, warn := note.Name(), say(progress.Warn, note.Name())
		lock := flock.New(filepath.Join(dirs.Locks(), id))
		// A process that was killed a moment ago may still hold the lock.
		patience, cancel := context.WithTimeout(ctx, lockPatience)
		free, _ := lock.TryLockContext(patience, pollInterval)
		cancel()
		if free {
			if err := undoApply(ctx, dirs, id, warn); err != nil {
				warn("%s", strings.TrimSuffix(err.Error()+"; "+fault.HintOf(err), "; "))
			}
		}
		lock.Close()
	}
}

// undoApply acts on the note of one lane, if it has one. The caller holds the lane's lock.
func undoApply(ctx context.Context, dirs home.Dirs, id string, warn func(string, ...any)) error {
	note := filepath.Join(applyNotes(dirs), id)
	checkout, err := os.Readlink(note)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	what := "its apply to " + checkout + " was cut short"
	if _, err := os.Lstat(filepath.Join(checkout, ".git")); errors.Is(err, fs.ErrNotExist) {
		warn("%s, and that checkout is gone; if it has moved, run this there: laneward apply %s", what, id)
		return os.Remove(note)
	}

	outcome, err := (&worktree.Repo{Root: checkout}).UndoApply(ctx)
	switch {
	case err != nil && fault.HintOf(err) != "":
		return fmt.Errorf("%s: %w", what, err)
	case err != nil:
		return fault.Host("%s, and cannot be undone: %w", what, err).Hint("put that right, and the next laneward command undoes it")
	case outcome.Finished:
		warn("%s after the last file, and is now finished", what)
	case len(outcome.Edited) > 0:
		warn("%s and is now undone, except for what you have changed since: %s; to apply it again: laneward apply %s", what, plain.Some(outcome.Edited), id)
	case outcome.Undone:
		warn("%s and is now undone; to apply it again: laneward apply %s", what, id)
	default:
		warn("%s with nothing left to be finished or undone; to be sure that the change is there: laneward apply %s", what, id)
	}
	return os.Remove(note)
}

// applyNoted applies the judged change under a note, by which the next command
// finds the checkout if this one is killed.
func (h *hold) applyNoted(ctx context.Context, into *worktree.Repo) error {
	// Open passes over the note of a lane that is in use at the time.
	if err := undoApply(ctx, h.dirs, h.id, h.warn); err != nil {
		return err
	}
	notes := applyNotes(h.dirs)
	if err := os.MkdirAll(notes, 0o700); err != nil {
		return err
	}
	notesRoot, err := os.OpenRoot(notes)
	if err != nil {
		return err
	}
	defer notesRoot.Close()
	note := filepath.Join(notes, h.id)
	if err := os.Symlink(into.Root, note); err != nil {
		return err
	}
	err = fileio.Flush(notesRoot, []string{"."})
	if err == nil {
		err = h.tree.Apply(ctx, h.lane.Verdict.Tree, into)
	}
	if errors.Is(err, journal.ErrHalfApplied) {
		return err
	}
	return errors.Join(err, os.Remove(note))
}
