package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
)

// AppliedLanes returns the ids of the lanes of dir's repository whose judged change is applied, oldest first.
func (r *Runner) AppliedLanes(ctx context.Context, dir string) (ids []string, err error) {
	repo, err := files.FindCheckout(ctx, r.Dirs, dir)
	if err != nil {
		return nil, err
	}
	lanes, err := r.Store.Outlines(ctx)
	if err != nil {
		return nil, err
	}
	lanes = slices.DeleteFunc(lanes, func(l *lane.Lane) bool { return l.Repository != repo.CommonDir })
	standings := r.Reports.Standings(ctx, lanes)
	for _, l := range lanes {
		if standings[l.ID].Applied {
			ids = append(ids, l.ID)
		}
	}
	return ids, ctx.Err()
}

// RemoveApplied is Remove without force, for a lane that must be applied once it is locked.
func (r *Runner) RemoveApplied(ctx context.Context, id string) (*removal.Kept, error) {
	r.Store.ReleaseReserve()
	locked, err := r.Recovery.Lock(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil // it was removed meanwhile
	} else if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	if !r.Reports.IsApplied(ctx, locked.Lane) {
		return nil, fault.Input("lane %s has work that is not applied", id).Hint("laneward diff %s", id)
	}
	return r.Remover.Remove(ctx, locked, false)
}
