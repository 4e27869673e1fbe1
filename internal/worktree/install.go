package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/dirtree"
	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// ErrHalfApplied says that the checkout needs Repo.UndoApply.
var ErrHalfApplied = errors.New("apply failed and could not be undone")

var errEditedMeanwhile = errors.New("it was changed while the apply ran")

// install carries out the steps, or none of them. A file that is to be replaced
// stays in place until one rename puts the new one there.
func (w *Worktree) install(ctx context.Context, base *baseline, place *applyPlace, steps []step, before stamps) error {
	dir := place.stagingDir()
	if err := os.Mkdir(dir, 0o700); err != nil {
		return fmt.Errorf("nothing was applied: %w", err)
	}
	t, err := place.open(dir)
	if err != nil {
		return errors.Join(err, dirtree.RemoveAll(dir))
	}
	defer t.close()
	t.Head, err = place.repo.checkout().Lookup(ctx, "HEAD")
	if err == nil {
		err = w.prepare(ctx, base, steps, t)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("nothing was applied: %w", err), t.discard())
	}

	// From here on an interrupt is not heeded: the rest is quick.
	err = t.commit(before)
	if err == nil {
		return t.discard()
	}
	left, undoErr := t.undo(nil)
	if undoErr != nil {
		return fault.Host("%w: %w", ErrHalfApplied, errors.Join(err, undoErr)).
			Hint("put that right, and the next laneward command undoes it")
	}
	if len(left) > 0 {
		return fmt.Errorf("nothing was applied, except to %s, which you have edited since: %w", quote.List(left), err)
	}
	return fmt.Errorf("nothing was applied: %w", err)
}

// prepare works out the actions, and stages the files that they need.
func (w *Worktree) prepare(ctx context.Context, base *baseline, steps []step, t *transaction) error {
	if err := t.staging.WriteFile(".gitignore", []byte("*\n"), 0o600); err != nil {
		return err
	}
	// Git writes into the lane's directory, not the checkout, since it may outlive a killed apply.
	tmp, remove, err := w.scratch()
	if err != nil {
		return err
	}
	defer remove()
	written, err := os.OpenRoot(tmp)
	if err != nil {
		return err
	}
	defer written.Close()
	var entries []git.Entry
	byPath := make(map[string]step, len(steps))
	for _, s := range steps {
		byPath[s.path] = s
		if s.want.present() {
			entries = append(entries, s.want.at(s.path))
		}
	}
	if err := w.write(ctx, base, entries, written); err != nil {
		return err
	}

	t.Actions = planActions(t.checkout, steps)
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

// planActions deletes last, so that a file that moves is always in one of its
// two places. Only what stands in the way of a new file is deleted first.
func planActions(checkout *os.Root, steps []step) []action {
	newFiles, neededDirs := map[string]bool{}, map[string]bool{}
	var writes []action
	for _, s := range steps {
		switch {
		case !s.want.present():
			continue
		case s.now.present():
			writes = append(writes, action{Kind: actionReplace, Path: s.path})
			continue
		}
		for dir := range fileio.Parents(s.path) {
			if !neededDirs[dir] && !fileio.IsDir(checkout, dir) {
				writes = append(writes, action{Kind: actionMkdir, Path: dir})
			}
			neededDirs[dir] = true
		}
		if fileio.IsDir(checkout, s.path) {
			writes = append(writes, action{Kind: actionRmdir, Path: s.path})
		}
		writes = append(writes, action{Kind: actionAdd, Path: s.path})
		newFiles[s.path] = true
	}

	var first, last []action
	for _, s := range steps {
		if s.want.present() {
			continue
		}
		inTheWay := neededDirs[s.path]
		for dir := range fileio.Parents(s.path) {
			inTheWay = inTheWay || newFiles[dir]
		}
		if inTheWay {
			first = append(first, action{Kind: actionDelete, Path: s.path})
		} else {
			last = append(last, action{Kind: actionDelete, Path: s.path})
		}
	}
	return append(append(first, writes...), last...)
}

// stage copies in the new file of action i, and returns its sum. It also keeps
// the file that the action replaces, as a hard link if it can be one.
func (t *transaction) stage(i int, s step, written *os.Root) (sum string, err error) {
	fresh := location{t.staging, newName(i)}
	if err := copyEntry(location{written, s.path}, fresh); err != nil {
		return "", err
	}
	if err := t.keepPermissions(s, fresh); err != nil {
		return "", err
	}
	current, backup := location{t.checkout, s.path}, location{t.staging, oldName(i)}
	if s.now.present() && hardLink(current, backup) != nil {
		if err := copyEntry(current, backup); err != nil {
			return "", err
		}
	}
	return sumFile(fresh)
}

// keepPermissions carries over what git does not record, such as 0600.
func (t *transaction) keepPermissions(s step, fresh location) error {
	if !git.IsRegular(s.now.mode) || !git.IsRegular(s.want.mode) {
		return nil
	}
	info, err := t.checkout.Lstat(s.path)
	if err != nil {
		return err
	}
	perm := info.Mode().Perm()
	switch s.want.mode {
	case s.now.mode:
	case git.ModeExec:
		perm |= perm & 0o444 >> 2
	default:
		perm &^= 0o111
	}
	return fresh.root.Chmod(fresh.name, perm)
}

// copyEntry copies a file or a symlink.
func copyEntry(from, to location) error {
	info, err := from.root.Lstat(from.name)
	if err != nil {
		return err
	}
	if git.ModeOf(info) == git.ModeLink {
		target, err := from.root.Readlink(from.name)
		if err != nil {
			return err
		}
		return to.root.Symlink(target, to.name)
	}
	f, err := fileio.OpenRegular(from.root, from.name)
	if err != nil {
		return err
	}
	defer f.Close()
	return fileio.CreateFrom(filepath.Join(to.root.Name(), to.name), info.Mode().Perm(), f)
}

// sumFile sums up the mode and the content of a file or a symlink.
func sumFile(at location) (string, error) {
	info, err := fileio.LstatDirect(at.root, at.name)
	if err != nil {
		return "", err
	}
	mode := git.ModeOf(info)
	if mode == git.ModeLink {
		target, err := at.root.Readlink(at.name)
		return mode + target, err
	}
	f, err := fileio.OpenRegular(at.root, at.name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%s%x", mode, sum.Sum(nil)), err
}

// commit puts the journal on the disk, and then changes the checkout.
func (t *transaction) commit(before stamps) error {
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
	_ = fileio.Flush(t.staging, []string{"."}) // the change is in place, whatever this says
	return nil
}

func (t *transaction) perform(i int, before stamps) error {
	a := t.Actions[i]
	target := location{t.checkout, a.Path}
	switch a.Kind {
	case actionMkdir:
		return t.checkout.Mkdir(a.Path, 0o777)
	case actionAdd:
		return moveNew(location{t.staging, newName(i)}, target)
	case actionRmdir:
		if !fileio.Vacated(t.checkout, a.Path, nil) {
			return errEditedMeanwhile
		}
		return moveOver(target, location{t.staging, oldName(i)})
	}
	if before.changed(target) {
		return errEditedMeanwhile
	}
	if a.Kind == actionDelete {
		return moveOver(target, location{t.staging, oldName(i)})
	}
	return moveOver(location{t.staging, newName(i)}, target)
}

// stamps say, by path, how files of the checkout looked at one moment.
type stamps map[string]fs.FileInfo

func stampFiles(checkout *os.Root, deltas []delta) stamps {
	all := make(stamps, len(deltas))
	for _, d := range deltas {
		if info, err := fileio.LstatDirect(checkout, d.path); err == nil {
			all[d.path] = info
		}
	}
	return all
}

func (s stamps) changed(at location) bool {
	then, known := s[at.name]
	now, err := at.root.Lstat(at.name)
	if !known || err != nil {
		return true
	}
	return !os.SameFile(then, now) || then.Size() != now.Size() || then.Mode() != now.Mode() || !then.ModTime().Equal(now.ModTime())
}
