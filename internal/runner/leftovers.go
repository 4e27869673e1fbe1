package runner

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
)

// clearLeftovers takes a lane's branch and refs out of a repository that was away
// when the lane was removed. It does nothing for a lane that has a record or files.
func (r *Runner) clearLeftovers(ctx context.Context, id, commonDir string) {
	h := r.holdUnused(ctx, id)
	if h == nil {
		return
	}
	defer h.release()
	tree := r.leftoverOf(id, commonDir)
	ref, err := tree.ClearLeftovers(ctx)
	if ref != "" {
		_ = r.noteKeeper(commonDir) // gc finds the ref without that, if it is run here
		h.warn("it was removed while this repository was elsewhere; the commits of %s are kept for %d days as %s", tree.Branch, KeptDays, ref)
	}
	// A branch that the person has checked out stays, and is theirs from now on.
	if err != nil {
		h.warn("it was removed while this repository was elsewhere, and %s could not be deleted: %v", tree.Branch, err)
	}
}

// holdUnused takes an id that has neither a record nor files, or returns nil.
func (r *Runner) holdUnused(ctx context.Context, id string) *hold {
	dir := filepath.Join(r.dirs.Lanes(), id)
	if isThere(dir) {
		return nil
	}
	h, err := r.lockID(ctx, id, 0)
	if err != nil {
		return nil
	}
	if h.lane != nil || isThere(dir) {
		h.release()
		return nil
	}
	return h
}

// leftoverOf describes what a removed lane may have left in a repository.
func (r *Runner) leftoverOf(id, commonDir string) *worktree.Worktree {
	return r.worktree(&lane.Lane{ID: id, Dir: filepath.Join(r.dirs.Lanes(), id), Checkout: filepath.Dir(commonDir), Repository: commonDir})
}

// dropStrayBases drops the refs of the current repository that keep the base of no lane.
// clearLeftovers misses them once git has pruned the lane's worktree.
func (r *Runner) dropStrayBases(ctx context.Context) (dropped []DroppedRef, failures error) {
	here, err := r.Repo(ctx, ".")
	if err != nil {
		return nil, nil //nolint:nilerr // gc may be run from anywhere
	}
	ids, failures := here.UnregisteredLanes(ctx)
	for _, id := range ids {
		h := r.holdUnused(ctx, id)
		if h == nil {
			continue
		}
		refs, err := r.leftoverOf(id, here.CommonDir).DropStrayBase(ctx)
		h.release()
		for _, ref := range refs {
			dropped = append(dropped, DroppedRef{here.CommonDir, ref})
		}
		failures = errors.Join(failures, err)
	}
	return dropped, failures
}
