package runner

import (
	"context"

	"github.com/laneward/laneward/internal/report"
)

// SetDismissed takes a lane off the dashboard's list of what needs the person, or puts it back.
func (r *Runner) SetDismissed(ctx context.Context, id string, dismissed bool) (*report.Lane, error) {
	// This is checked before the lock too, because a running lane is locked, and would be reported as busy.
	l, err := r.Recovery.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if l.Dismissed == dismissed {
		return r.Reports.Of(l), nil
	}
	if err := l.CheckDismiss(); dismissed && err != nil {
		return nil, err
	}
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	if !dismissed {
		locked.Lane.Undismiss()
	} else if err := locked.Lane.Dismiss(); err != nil {
		return nil, err
	}
	return r.Reports.Of(locked.Lane), locked.Save()
}
