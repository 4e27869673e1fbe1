package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// ErrHalfApplied means that the checkout holds part of a change, and needs Undo.
var ErrHalfApplied = errors.New("apply failed and could not be undone")

var errEditedMeanwhile = errors.New("it was changed while the apply ran")

// A Change is one path that Install adds, replaces or deletes.
type Change struct {
	Path string
	// OldMode and NewMode are the git modes of the path before and after the change.
	// An empty mode means that the path is absent.
	OldMode, NewMode string
}

// Install makes all of the changes, or none of them. written holds the new files
// under their paths. Each file is replaced by one rename, and only if it still
// matches the snapshot before.
func (c *Checkout) Install(ctx context.Context, changes []Change, written *os.Root, before Snapshot) error {
	t, err := c.prepare(ctx, changes, written)
	if err != nil {
		return err
	}
	defer t.close()

	// Cancellation is ignored from here on, since the rest is quick.
	err = t.commit(before)
	if err == nil {
		return t.discard()
	}
	edited, undoErr := t.undo(nil)
	if undoErr != nil {
		return fault.Host("%w: %w", ErrHalfApplied, errors.Join(err, undoErr)).
			Hint("put that right, and the next laneward command undoes it")
	}
	if len(edited) > 0 {
		return fmt.Errorf("nothing was applied, except to %s, which you have edited since: %w", quote.List(edited), err)
	}
	return fmt.Errorf("nothing was applied: %w", err)
}

// prepare makes the staging directory and fills it. If it fails it leaves nothing.
func (c *Checkout) prepare(ctx context.Context, changes []Change, written *os.Root) (*transaction, error) {
	dir := c.stagingDir()
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, fmt.Errorf("nothing was applied: %w", err)
	}
	t, err := c.open(dir)
	if err != nil {
		return nil, errors.Join(err, dirtree.RemoveAll(dir))
	}
	t.Head, err = c.git.Lookup(ctx, "HEAD")
	if err == nil {
		err = t.stageAll(ctx, changes, written)
	}
	if err != nil {
		defer t.close()
		return nil, errors.Join(fmt.Errorf("nothing was applied: %w", err), t.discard())
	}
	return t, nil
}

// stageAll plans the actions, and copies the files that they need into the staging
// directory.
func (t *transaction) stageAll(ctx context.Context, changes []Change, written *os.Root) (err error) {
	if err := t.staging.WriteFile(".gitignore", []byte("*\n"), 0o600); err != nil {
		return err
	}
	byPath := make(map[string]Change, len(changes))
	for _, change := range changes {
		byPath[change.Path] = change
	}
	t.Actions = planActions(t.checkout, changes)
	for i, a := range t.Actions {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if a.Kind != actionAdd && a.Kind != actionReplace {
			continue
		}
		if t.Actions[i].Sum, err = t.stage(i, byPath[a.Path], written); err != nil {
			return fmt.Errorf("%s: %w", quote.Name(a.Path), err)
		}
	}
	return nil
}

// planActions orders the actions. Deletions come last, so that a moved file always
// exists in at least one of its two places. Only a file that blocks a new one is
// deleted first.
func planActions(checkout *os.Root, changes []Change) []action {
	newFiles, neededDirs := map[string]bool{}, map[string]bool{}
	var writes []action
	for _, change := range changes {
		switch {
		case change.NewMode == "":
			continue
		case change.OldMode != "":
			writes = append(writes, action{Kind: actionReplace, Path: change.Path})
			continue
		}
		for dir := range fileio.Parents(change.Path) {
			if !neededDirs[dir] && !fileio.IsDir(checkout, dir) {
				writes = append(writes, action{Kind: actionMkdir, Path: dir})
			}
			neededDirs[dir] = true
		}
		if fileio.IsDir(checkout, change.Path) {
			writes = append(writes, action{Kind: actionRmdir, Path: change.Path})
		}
		writes = append(writes, action{Kind: actionAdd, Path: change.Path})
		newFiles[change.Path] = true
	}

	var first, last []action
	for _, change := range changes {
		if change.NewMode != "" {
			continue
		}
		inTheWay := neededDirs[change.Path]
		for dir := range fileio.Parents(change.Path) {
			inTheWay = inTheWay || newFiles[dir]
		}
		if inTheWay {
			first = append(first, action{Kind: actionDelete, Path: change.Path})
		} else {
			last = append(last, action{Kind: actionDelete, Path: change.Path})
		}
	}
	return slices.Concat(first, writes, last)
}

// stage copies the new file of action i into the staging directory, and returns
// its sum. It also backs up the file that the action replaces.
func (t *transaction) stage(i int, change Change, written *os.Root) (sum string, err error) {
	newFile := location{t.staging, newName(i)}
	if err := copyEntry(location{written, change.Path}, newFile); err != nil {
		return "", err
	}
	if err := t.keepPermissions(change, newFile); err != nil {
		return "", err
	}
	if change.OldMode != "" {
		if err := linkOrCopy(location{t.checkout, change.Path}, location{t.staging, oldName(i)}); err != nil {
			return "", err
		}
	}
	return sumFile(newFile)
}

// keepPermissions gives the new file the old one's permissions, such as 0600,
// which git does not record. Only the execute bits follow the change.
func (t *transaction) keepPermissions(change Change, newFile location) error {
	if !git.IsRegular(change.OldMode) || !git.IsRegular(change.NewMode) {
		return nil
	}
	info, err := t.checkout.Lstat(change.Path)
	if err != nil {
		return err
	}
	perm := info.Mode().Perm()
	switch change.NewMode {
	case change.OldMode:
	case git.ModeExec:
		perm |= (perm & 0o444) >> 2 // whoever may read it may execute it
	default:
		perm &^= 0o111
	}
	return newFile.root.Chmod(newFile.name, perm)
}

// commit writes the journal to disk, and then changes the checkout.
func (t *transaction) commit(before Snapshot) error {
	if err := t.begin(); err != nil {
		return err
	}
	for i, a := range t.Actions {
		if err := t.perform(i, before); err != nil {
			return fmt.Errorf("%s: %w", quote.Name(a.Path), err)
		}
	}
	for _, a := range t.Actions {
		if a.Kind == actionDelete {
			fileio.PruneParents(t.checkout, a.Path)
		}
	}
	if err := t.flushCheckout(); err != nil {
		return err
	}
	if err := t.staging.Rename(journalName, doneName); err != nil {
		return err
	}
	_ = fileio.Flush(t.staging, []string{"."}) // the change is complete, even if this fails
	return nil
}

// perform carries out action i.
func (t *transaction) perform(i int, before Snapshot) error {
	a := t.Actions[i]
	target := location{t.checkout, a.Path}
	switch a.Kind {
	case actionMkdir:
		return t.checkout.Mkdir(a.Path, 0o777)
	case actionAdd:
		return renameNoReplace(location{t.staging, newName(i)}, target)
	case actionRmdir:
		if !fileio.EmptyAfterDeleting(t.checkout, a.Path, nil) {
			return errEditedMeanwhile
		}
		return renameOver(target, location{t.staging, oldName(i)})
	}
	if before.changed(target) {
		return errEditedMeanwhile
	}
	if a.Kind == actionDelete {
		return renameOver(target, location{t.staging, oldName(i)})
	}
	return renameOver(location{t.staging, newName(i)}, target)
}
