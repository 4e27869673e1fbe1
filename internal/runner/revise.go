package runner

import (
	"context"
	"errors"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/poll"
)

// Revise sends a correction to a lane's agent. A running lane reads it at its next attempt.
// Any other is queued, with its work kept and all its attempts ahead of it.
//
// It reports the lane as the revision found it. A moment later the conductor may have
// started it, and "running" would then wrongly say that the revision has to wait.
func (r *Runner) Revise(ctx context.Context, id, text, by string) (*report.Lane, error) {
	revision, err := r.newRevision(ctx, id, text, by)
	if err != nil {
		return nil, err
	}
	var revised *lane.Lane
	// A lane that has just come to its verdict is locked for a moment longer.
	for deadline := time.Now().Add(store.LockTimeout); ; {
		revised, err = r.storeRevision(ctx, id, revision)
		if !errors.Is(err, store.ErrBusy) || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if err := r.Store.Sync(); err != nil {
		return nil, err
	}
	return r.Reports.Of(revised), nil
}

func (r *Runner) storeRevision(ctx context.Context, id string, revision lane.Revision) (*lane.Lane, error) {
	locked, lockErr := r.Recovery.LockWithin(ctx, id, poll.Interval)
	if lockErr == nil {
		defer locked.Unlock()
		return locked.Lane, locked.Revise(revision)
	}
	if !errors.Is(lockErr, store.ErrBusy) {
		return nil, lockErr
	}
	revised, err := r.Store.ReviseBusy(ctx, id, revision)
	if revised != nil || err != nil {
		return revised, err
	}
	return nil, lockErr
}

// ReviseNow sends a correction, and runs the lane as Run does. The conductor cannot take the lane in between.
func (r *Runner) ReviseNow(ctx context.Context, id, text, by string, streams container.Streams) (*report.Lane, error) {
	began := time.Now()
	revision, err := r.newRevision(ctx, id, text, by)
	if err != nil {
		return nil, err
	}
	locked, err := r.Recovery.Lock(ctx, id)
	if errors.Is(err, store.ErrBusy) {
		return nil, fault.Input("lane %s %w, so nothing was sent", id, store.ErrBusy).Hint("without --now, a running lane reads it at its next attempt")
	} else if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	if err := locked.Revise(revision); err != nil {
		return nil, err
	}
	result, err := r.runLocked(ctx, locked, Request{ID: id, By: by}, streams, began)
	if result == nil { // it could not start, and is pending with its revision
		result = r.Reports.Of(locked.Lane)
	}
	return result, err
}

func (r *Runner) newRevision(ctx context.Context, id, text, by string) (lane.Revision, error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return lane.Revision{}, err
	}
	if err := l.CheckRevisable(); err != nil {
		return lane.Revision{}, err
	}
	return lane.NewRevision(text, by, time.Now())
}
