package runner

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/store"
)

// Remove removes a lane, as removal.Remover.Remove describes. A lane that is in use is never removed.
func (r *Runner) Remove(ctx context.Context, id string, force bool) (*removal.Kept, error) {
	r.Store.ReleaseReserve()
	locked, err := r.lockToRemove(ctx, id, force)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	if locked.Lane == nil {
		return nil, nil // it was removed meanwhile
	}
	if force { // without it, a lane that has a Job is refused
		r.Remote.Abandon(ctx, locked)
	}
	return r.Remover.Remove(ctx, locked, force)
}

// lockToRemove locks the lane. With force it takes one that cannot be recovered
// too, as when its files are damaged or the disk is full.
func (r *Runner) lockToRemove(ctx context.Context, id string, force bool) (*store.Locked, error) {
	locked, err := r.Recovery.Lock(ctx, id)
	recoveryFailed := err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrBusy) && !errors.Is(err, store.ErrNotFound)
	if !force || !recoveryFailed {
		return locked, err
	}
	locked, err = r.Store.Lock(ctx, id, store.LockTimeout)
	if err != nil || locked.Lane == nil {
		return locked, err
	}
	// Its supervisor may have died, so the removal has to look for containers.
	if err := locked.Lane.SupervisorDied(); err != nil {
		locked.Unlock()
		return nil, err
	}
	return locked, nil
}

// GC removes what no lane needs any more, as removal.Remover.GC describes.
func (r *Runner) GC(ctx context.Context, force bool) (*removal.Collected, error) {
	return r.Remover.GC(ctx, force, func(id string) *store.Locked {
		locked, _ := r.Recovery.LockID(ctx, id, 0) // one that is in use, or cannot be recovered, is left alone
		return locked
	})
}
