package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// UndoResult says what Undo found of an apply whose process died.
type UndoResult struct {
	// Undone says that the checkout is back as it was before the apply. Finished
	// says that it has the whole change. If neither is set, the apply had not yet
	// touched the checkout, or had already cleaned up.
	Undone, Finished bool
	// Edited lists the quoted names of the files that were not reverted, because the
	// person has changed or committed them since the apply wrote them.
	Edited []string
}

// Undo reverts what a killed Install did, unless that had finished, and removes
// its staging directory. If Undo is interrupted, it can be called again.
func (c *Checkout) Undo(ctx context.Context) (UndoResult, error) {
	dir := c.stagingDir()
	if !fileio.Exists(dir) {
		return UndoResult{}, nil
	}
	if err := c.checkStagingIsOurs(ctx, dir); err != nil {
		return UndoResult{}, err
	}
	t, err := c.open(dir)
	if err != nil {
		return UndoResult{}, err
	}
	defer t.close()

	switch err := t.readJournal(); {
	case fileio.IsMissing(err):
		outcome := UndoResult{Finished: t.isStaged(doneName)}
		return outcome, t.discard()
	case err != nil:
		return UndoResult{}, fault.Host("read the journal of an apply that was cut short: %w", err).
			Hint("your earlier files are in %s, as old-*; take what you need, and remove it", dir)
	}
	edited, err := t.undo(c.committedSince(ctx, t.Head))
	return UndoResult{Undone: err == nil, Edited: edited}, err
}

// checkStagingIsOurs refuses a staging directory that the repository tracks or
// that is a symlink. A cloned repository could supply a journal that names any
// path.
func (c *Checkout) checkStagingIsOurs(ctx context.Context, dir string) error {
	if filepath.Dir(dir) == c.GitDir {
		return nil
	}
	tracked, err := c.git.List(ctx, "ls-files", "-z", "--", stagingName)
	if err != nil {
		return err
	}
	if len(tracked) > 0 || fileio.RealPath(dir) != dir {
		return fault.Input("%s is in the way of apply", dir).Hint("rename it")
	}
	return nil
}

// committedSince returns the paths at which HEAD differs from an earlier commit.
// If git fails, it returns none. That is safe, since reverting a committed file
// loses nothing.
func (c *Checkout) committedSince(ctx context.Context, earlier string) map[string]bool {
	if !git.IsOID(earlier) {
		return nil
	}
	names, _ := c.git.List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", earlier, "HEAD", "--")
	committed := make(map[string]bool, len(names))
	for _, name := range names {
		committed[name] = true
	}
	return committed
}

// errEditedSince says that a path is no longer as the apply left it.
var errEditedSince = errors.New("edited since")

// undo reverts the actions that were performed, and removes the staging directory.
// It returns the paths that it left alone because they were edited or committed
// since. After a failure it keeps the journal, for another try.
func (t *transaction) undo(committed map[string]bool) (edited []string, firstErr error) {
	for i, a := range slices.Backward(t.Actions) {
		if !t.needsUndo(i) {
			continue
		}
		err := errEditedSince
		if !committed[a.Path] {
			err = t.undoAction(i)
		}
		if errors.Is(err, errEditedSince) {
			edited = append(edited, quote.Name(a.Path))
		} else if err != nil && firstErr == nil {
			firstErr = fmt.Errorf("put back %s: %w", quote.Name(a.Path), err)
		}
	}
	slices.Sort(edited)
	if firstErr != nil {
		return edited, firstErr
	}
	if err := t.flushCheckout(); err != nil {
		return edited, err
	}
	return slices.Compact(edited), t.discard()
}

// needsUndo reports whether action i was performed and has not been reverted yet.
func (t *transaction) needsUndo(i int) bool {
	switch a := t.Actions[i]; a.Kind {
	case actionMkdir:
		return fileio.IsDir(t.checkout, a.Path)
	case actionAdd:
		_, err := fileio.LstatNoSymlinks(t.checkout, a.Path)
		return !t.isStaged(newName(i)) && !fileio.IsMissing(err)
	case actionReplace:
		return !t.isStaged(newName(i)) && t.isStaged(oldName(i))
	}
	return t.isStaged(oldName(i))
}

// undoAction reverts action i. It returns errEditedSince if the person has changed
// the path since.
func (t *transaction) undoAction(i int) error {
	a := t.Actions[i]
	target, backup := location{t.checkout, a.Path}, location{t.staging, oldName(i)}
	switch a.Kind {
	case actionMkdir:
		_ = t.checkout.Remove(a.Path) // it stays if it holds a file of the person's
		return nil
	case actionDelete, actionRmdir:
		return t.restore(backup, target)
	}

	sum, err := sumFile(target)
	switch {
	case err != nil && !fileio.IsMissing(err):
		return err
	case sum != a.Sum:
		if original, err := sumFile(backup); err == nil && original == sum {
			return nil // the person has put it back
		}
		return errEditedSince
	case a.Kind == actionAdd:
		return renameOver(target, location{t.staging, newName(i)})
	}
	return renameOver(backup, target)
}

// restore puts back what was deleted, unless something has taken its place.
func (t *transaction) restore(backup, target location) error {
	for dir := range fileio.Parents(target.name) {
		if info, err := t.checkout.Lstat(dir); err == nil && !info.IsDir() {
			return errEditedSince
		}
	}
	if err := t.checkout.MkdirAll(path.Dir(target.name), 0o777); err != nil {
		return err
	}
	err := renameNoReplace(backup, target)
	if errors.Is(err, fs.ErrExist) {
		return errEditedSince
	}
	return err
}
