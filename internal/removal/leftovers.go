package removal

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree"
)

// ClearLeftovers takes a lane's branch and refs out of a repository that was
// elsewhere when the lane was removed. It does nothing for a lane that has a record or files.
func (r *Remover) ClearLeftovers(ctx context.Context, id, repository string) {
	locked := r.lockUnused(ctx, id)
	if locked == nil {
		return
	}
	defer locked.Unlock()
	tree, say := worktreeIn(r.Dirs, id, filepath.Dir(repository), repository), r.Progress.For(id)
	ref, err := tree.ClearLeftovers(ctx)
	if ref != "" {
		_ = noteKeptIn(r.Dirs, repository) // without that, gc still finds the ref when it is run here
		say.Warn("it was removed while this repository was elsewhere; the commits of %s are kept for %d days as %s", tree.Branch, KeptDays, ref)
	}
	// A branch that the person has checked out stays, and is theirs from now on.
	if err != nil {
		say.Warn("it was removed while this repository was elsewhere, and %s could not be deleted: %v", tree.Branch, err)
	}
}

// lockUnused locks an id that has neither a record nor files. For any other it returns nil.
func (r *Remover) lockUnused(ctx context.Context, id string) *store.Locked {
	dir := files.Dir(r.Dirs, id)
	if dirtree.MayExist(dir) {
		return nil
	}
	locked, err := r.Store.Lock(ctx, id, 0)
	if err != nil {
		return nil
	}
	if locked.Lane != nil || dirtree.MayExist(dir) {
		locked.Unlock()
		return nil
	}
	return locked
}

// dropStrayBases drops the refs of the current repository that keep the base of a
// lane that is gone. ClearLeftovers misses them once git has pruned the lane's worktree.
func (r *Remover) dropStrayBases(ctx context.Context) (dropped []DroppedRef, failures error) {
	here, err := files.FindCheckout(ctx, r.Dirs, ".")
	if err != nil {
		return nil, nil //nolint:nilerr // gc may be run from anywhere
	}
	repository := here.CommonDir
	ids, failures := worktree.UnregisteredLanes(ctx, here)
	for _, id := range ids {
		locked := r.lockUnused(ctx, id)
		if locked == nil {
			continue
		}
		refs, err := worktreeIn(r.Dirs, id, filepath.Dir(repository), repository).DropStrayBase(ctx)
		locked.Unlock()
		for _, ref := range refs {
			dropped = append(dropped, DroppedRef{Repository: repository, Ref: ref})
		}
		failures = errors.Join(failures, err)
	}
	return dropped, failures
}
