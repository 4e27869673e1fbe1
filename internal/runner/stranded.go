package runner

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/lane"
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
// returns their ids. A supervisor that lives holds its lane's lock, so a
// healthy lane is never touched.
func (r *Runner) ResetStranded(ctx context.Context, o Reset) (ids []string, err error) {
	var lanes []*lane.Lane
	if o.Lane != "" {
		l, err := r.store.Get(ctx, o.Lane)
		if err != nil {
			return nil, err
		}
		lanes = append(lanes, l)
	} else if lanes, err = r.store.Unsettled(ctx, o.Failed); err != nil {
		return nil, err
	}
	ids = []string{}
	for _, l := range lanes {
		done, resetErr := r.reset(ctx, l.ID, o)
		if err = errors.Join(err, resetErr); done {
			ids = append(ids, l.ID)
		}
	}
	return ids, err
}

func (r *Runner) reset(ctx context.Context, id string, o Reset) (done bool, err error) {
	h, err := r.lockID(ctx, id, 0)
	if errors.Is(err, ErrBusy) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer h.release()
	// What was read before the lock may be out of date.
	l := h.lane
	if l == nil {
		return false, nil
	}
	requeue := o.Failed && l.Status == lane.Failed
	done = requeue || l.Status == lane.Running // one that is half made is only unwound
	if o.DryRun {
		return done, nil
	}
	if err = h.recover(ctx); err == nil && requeue && h.lane != nil {
		if err = h.lane.Requeue(); err == nil {
			err = h.save()
		}
	}
	return done && err == nil, err
}
