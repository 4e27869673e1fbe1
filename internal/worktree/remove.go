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
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// ErrBranchNotDeleted means that Remove could not delete the lane's branch or
// registration. The caller must keep what is left in Dir, which the next Remove
// needs.
var ErrBranchNotDeleted = errors.New("is still a branch")

// Remove deletes the worktree, its registration and its branch, whatever they
// hold, so call Unsaved first. After a failure or a kill it can be called again.
// It removes Dir itself only if nothing else is in it.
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
		return errors.Join(fault.Host("%s %w: %w", w.Branch, ErrBranchNotDeleted, err).Hint("%s", hint), filesErr)
	}
	if filesErr != nil {
		return filesErr
	}
	// The records are deleted last, because they prove that the branch is the
	// lane's.
	for _, dir := range w.ownedDirs() {
		if err := dirtree.RemoveAll(dir); err != nil {
			return err
		}
	}
	_ = os.Remove(w.Dir)
	return nil
}

// ReleaseBase deletes the lane's base ref and leaves its branch to the person. Use
// it for the directory of an unknown lane, which is deleted without Remove.
func (w *Worktree) ReleaseBase(ctx context.Context) error {
	if w.adminDir() == "" {
		return nil // the ref may belong to a later lane with the same id
	}
	return w.Repo.CommonGit().Run(ctx, "update-ref", "-d", w.baseRef())
}

// OwnsDir reports whether dir is one of the directories in Dir that Remove deletes.
func (w *Worktree) OwnsDir(dir string) bool {
	return dir == w.trashDir() || slices.Contains(w.ownedDirs(), dir)
}

// trashDir is where the worktree is while it is being deleted.
func (w *Worktree) trashDir() string { return filepath.Join(w.Dir, "trash") }

// removeFiles deletes the worktree, the generated git directory and the
// quarantine. It first renames the worktree, because a half-deleted one would look
// as if the lane had deleted files.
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

// ClaimBranch records that the branch belongs to the lane, so that Remove deletes
// it even if Create's own record was lost.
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

// clearStaleLocks removes the lock files that a killed git left on the lane's own
// refs. A live git holds such a lock only briefly. On the first Remove, a recent
// lock is left alone and makes the removal fail. A lock that is old, or that the
// next Remove still finds, is removed unless it changes within maxHoldTime.
func (w *Worktree) clearStaleLocks(ctx context.Context, triedBefore bool) {
	if !fileio.Exists(w.hostPath(branchRecord)) {
		return
	}
	const (
		maxHoldTime = 2 * time.Second
		staleAge    = 10 * time.Minute
	)
	baseLock := filepath.Join(w.Repo.CommonDir, w.baseRef()+".lock")
	for _, lock := range []string{w.branchLock(), baseLock} {
		found, err := os.Lstat(lock)
		if err != nil {
			continue
		}
		age := time.Since(found.ModTime())
		if !triedBefore && age < staleAge {
			continue
		}
		if poll.Pause(ctx, min(maxHoldTime, maxHoldTime-age)) != nil {
			return
		}
		if still, err := os.Lstat(lock); err == nil && still.ModTime().Equal(found.ModTime()) {
			_ = os.Remove(lock) // if this fails, git's error names the lock
		}
	}
}
