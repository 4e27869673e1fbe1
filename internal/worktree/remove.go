package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// ErrBranchStays says that Remove could not take the lane out of the repository.
// What is left in Dir is needed for another try.
var ErrBranchStays = errors.New("is still a branch")

// Remove deletes the worktree, its registration and its branch, whatever they
// hold: ask Unsaved first. After a failure or a kill it can be repeated. Dir
// itself goes only if nothing else is in it.
func (w *Worktree) Remove(ctx context.Context) error {
	triedBefore := !fileio.Exists(w.Path())
	// The files go first, since git needs room on the disk to delete a branch.
	filesErr := w.removeFiles()
	w.clearStaleLocks(ctx, triedBefore)
	if err := w.unregister(ctx); err != nil {
		hint := "put that right, then again: laneward rm " + w.laneID()
		if fileio.Exists(w.branchLock()) {
			hint = "if no git command is running there, this takes the lock away and finishes: laneward rm " + w.laneID()
		}
		return errors.Join(fault.Host("%s %w: %w", w.Branch, ErrBranchStays, err).Hint("%s", hint), filesErr)
	}
	if filesErr != nil {
		return filesErr
	}
	// Until here the host's records had to stay: they say that the branch is the lane's.
	for _, dir := range w.ownedDirs() {
		if err := dirtree.RemoveAll(dir); err != nil {
			return err
		}
	}
	_ = os.Remove(w.Dir)
	return nil
}

// ReleaseBase drops the ref that keeps the base, for a directory that is deleted
// without Remove because its lane is unknown. The branch stays with the person.
func (w *Worktree) ReleaseBase(ctx context.Context) error {
	if w.adminDir() == "" {
		return nil // the ref may be that of a later lane with this id
	}
	return w.Repo.commonGit().Run(ctx, "update-ref", "-d", w.baseRef())
}

// Owns reports whether dir is one of those in Dir that Remove deletes.
func (w *Worktree) Owns(dir string) bool {
	return dir == w.trashDir() || slices.Contains(w.ownedDirs(), dir)
}

// trash is where the worktree is while it is being deleted.
func (w *Worktree) trashDir() string { return filepath.Join(w.Dir, "trash") }

// removeFiles takes the worktree away with one rename. Half deleted, it would
// look like a lane that has deleted files.
func (w *Worktree) removeFiles() error {
	if err := dirtree.RemoveAll(w.trashDir()); err != nil {
		return err
	}
	_ = os.Rename(w.Path(), w.trashDir()) // a full disk may refuse even this
	var failures error
	for _, dir := range []string{w.quarantineDir(), w.Path(), w.GitDir(), w.trashDir()} {
		failures = errors.Join(failures, dirtree.RemoveAll(dir))
	}
	return failures
}

// ClaimBranch has Remove take the branch even if the record that Create made it is lost.
func (w *Worktree) ClaimBranch() error {
	if fileio.Exists(w.hostPath(branchRecord)) {
		return nil
	}
	if err := os.MkdirAll(w.hostPath(""), 0o700); err != nil {
		return err
	}
	return os.WriteFile(w.hostPath(branchRecord), nil, 0o600)
}

func (w *Worktree) branchLock() string { return filepath.Join(w.Repo.CommonDir, w.branchRef()+".lock") }

// clearStaleLocks removes the locks that a killed git left on the lane's own
// refs. Git holds one for a moment. A fresh lock gets the benefit of the doubt
// once, and fails that try; a lock that the next try still finds is stale.
func (w *Worktree) clearStaleLocks(ctx context.Context, triedBefore bool) {
	if !fileio.Exists(w.hostPath(branchRecord)) {
		return
	}
	const moment, longAgo = 2 * time.Second, 10 * time.Minute
	baseLock := filepath.Join(w.Repo.CommonDir, w.baseRef()+".lock")
	for _, lock := range []string{w.branchLock(), baseLock} {
		found, err := os.Lstat(lock)
		if err != nil {
			continue
		}
		age := time.Since(found.ModTime())
		if !triedBefore && age < longAgo {
			continue
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(moment, moment-age)):
		}
		if still, err := os.Lstat(lock); err == nil && still.ModTime().Equal(found.ModTime()) {
			_ = os.Remove(lock) // if it stays, git names it
		}
	}
}
