package recovery

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
)

// Reset says which lanes ResetStranded is to look at.
type Reset struct {
	// Lane, if set, is the only one.
	Lane string
	// Failed adds failed lanes.
	Failed bool
	DryRun bool
}

// ResetStranded makes pending again the lanes whose supervisor died, and
// returns their ids. A supervisor that lives has its lane's lock, so a
// healthy lane is never touched.
func (r *Recoverer) ResetStranded(ctx context.Context, o Reset) (ids []string, failures error) {
	lanes, err := r.candidates(ctx, o)
	if err != nil {
		return nil, err
	}
	ids = []string{}
	for _, l := range lanes {
		if l.Job != nil {
			continue // its supervisor is in the pod
		}
		done, err := r.reset(ctx, l.ID, o)
		failures = errors.Join(failures, err)
		if done {
			ids = append(ids, l.ID)
		}
	}
	return ids, failures
}

func (r *Recoverer) candidates(ctx context.Context, o Reset) ([]*lane.Lane, error) {
	if o.Lane == "" {
		return r.Store.Unsettled(ctx, o.Failed)
	}
	l, err := r.Store.Get(ctx, o.Lane)
	return []*lane.Lane{l}, err
}

func (r *Recoverer) reset(ctx context.Context, id string, o Reset) (done bool, err error) {
	locked, err := r.Store.Lock(ctx, id, 0)
	if errors.Is(err, store.ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer locked.Unlock()
	if locked.Lane == nil || locked.Lane.Job != nil {
		return false, nil
	}
	requeue := o.Failed && locked.Lane.Status == lane.Failed
	done = requeue || locked.Lane.Status == lane.Running // a half-made lane is removed, and not listed
	if o.DryRun {
		return done, nil
	}
	if err := r.recover(ctx, locked); err != nil {
		return false, err
	}
	if !requeue || locked.Lane == nil {
		return done, nil
	}
	if err := locked.Lane.Requeue(); err != nil {
		return false, err
	}
	err = locked.Save()
	return err == nil, err
}
