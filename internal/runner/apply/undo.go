package apply

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/journal"
)

// markersDir holds a marker for each apply that has begun and not ended. A marker
// is a symbolic link to the checkout, and has the lane's id as its name. If that
// lane's lock is free, the process that made the marker has died.
func markersDir(dirs home.Dirs) string { return filepath.Join(dirs.State, "applying") }

// integrationSuffix follows the id in the name of an integration's marker. No id can hold it.
const integrationSuffix = "+integrate"

// describeMarker returns the name under which a marker's apply is reported, and the command that repeats it.
func describeMarker(name string) (subject, again string) {
	if strings.HasSuffix(name, integrationSuffix) {
		return "integrate", "laneward integrate --apply [ID...]"
	}
	return name, "laneward apply " + name
}

// UndoAll clears up after every apply that was killed, and says what became of
// it. Every command calls it first; with nothing to do, it reads one empty directory.
func UndoAll(ctx context.Context, dirs home.Dirs, reporter progress.Reporter) {
	markers, _ := os.ReadDir(markersDir(dirs)) // there may be none yet
	for _, marker := range markers {
		id := strings.TrimSuffix(marker.Name(), integrationSuffix)
		subject, _ := describeMarker(marker.Name())
		// A process that was killed a moment ago may still have the lock.
		unlock, err := filelock.TryFor(ctx, store.LockPath(dirs, id), store.LockTimeout)
		if err != nil {
			continue
		}
		if err := undo(ctx, dirs, marker.Name(), reporter.For(subject)); err != nil {
			reporter.Warn(subject, fault.Line(err, "; "))
		}
		unlock()
	}
}

// undo clears up after a killed apply, if there is a marker of that name. The marker
// stays after an error, so that the next command tries again. The caller holds the lane's lock.
func undo(ctx context.Context, dirs home.Dirs, name string, say progress.Printer) error {
	marker := filepath.Join(markersDir(dirs), name)
	checkout, err := os.Readlink(marker)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_, again := describeMarker(name)
	what := "its apply to " + checkout + " was cut short"
	if _, err := os.Lstat(filepath.Join(checkout, ".git")); errors.Is(err, fs.ErrNotExist) {
		say.Warn("%s, and that checkout is gone; if it has moved, run this there: %s", what, again)
		return os.Remove(marker)
	}

	repo := &gitrepo.Repo{Root: checkout}
	outcome, err := worktree.UndoApply(ctx, repo)
	switch {
	case err != nil && fault.HintOf(err) != "":
		return fmt.Errorf("%s: %w", what, err)
	case err != nil:
		return fault.Host("%s, and cannot be undone: %w", what, err).Hint("put that right, and the next laneward command undoes it")
	case outcome.Finished:
		say.Warn("%s after the last file, and is now finished", what)
	case len(outcome.Edited) > 0:
		say.Warn("%s and is now undone, except for what you have changed since: %s; to apply it again: %s", what, plain.Some(outcome.Edited), again)
	case outcome.Undone:
		say.Warn("%s and is now undone; to apply it again: %s", what, again)
	default:
		say.Warn("%s with nothing left to be finished or undone; to be sure that the change is there: %s", what, again)
	}
	return os.Remove(marker)
}

// withMarker calls apply. Meanwhile a marker names the checkout, so that the next
// command finds that if this one is killed.
func withMarker(ctx context.Context, dirs home.Dirs, name string, into *gitrepo.Repo, say progress.Printer, apply func() error) error {
	// UndoAll skips a lane that is locked at the time, so an old marker may be left.
	if err := undo(ctx, dirs, name, say); err != nil {
		return err
	}
	marker := filepath.Join(markersDir(dirs), name)
	if err := createMarker(marker, into.Root); err != nil {
		return err
	}
	err := apply()
	if errors.Is(err, journal.ErrHalfApplied) {
		return err // the marker stays, so that the next command undoes the rest
	}
	return errors.Join(err, os.Remove(marker))
}

// createMarker makes the link and flushes it to the disk, so that it outlasts a power cut.
func createMarker(marker, checkout string) error {
	if err := os.MkdirAll(filepath.Dir(marker), 0o700); err != nil {
		return err
	}
	dir, err := os.OpenRoot(filepath.Dir(marker))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := os.Symlink(checkout, marker); err != nil {
		return err
	}
	if err := fileio.Flush(dir, []string{"."}); err != nil {
		return errors.Join(err, os.Remove(marker))
	}
	return nil
}
