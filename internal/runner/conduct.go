package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
)

// unattendedAttempts is how many a lane gets under the conductor, unless its flags say.
const unattendedAttempts = 3

// RunQueued runs a pending lane unattended. It waits for no other lane, and
// returns no report if this one is no longer free to start.
//
// An error that is not the lane's doing goes on its record, and then the report's
// HeldBy has it. It also stops the lane with last, or if waiting cannot mend it.
func (r *Runner) RunQueued(ctx context.Context, id string, last bool) (*Report, error) {
	began := time.Now()
	h, err := r.holdID(ctx, id, 2*pollInterval)
	if err != nil {
		return nil, err
	}
	defer h.release()
	ctx, done := h.heedStop(ctx)
	defer done()
	l := h.lane
	if l == nil || (lane.Queue{Slots: 1, Status: r.statusOf(ctx)}).BlockedBy(l) != "" {
		return nil, nil
	}
	// Before the plan, which may have to start the engine or build an image.
	l.Enter("prepare", began)
	if rival, err := r.store.Start(context.WithoutCancel(ctx), l); rival != nil || err != nil {
		return nil, err
	}
	err = h.runUnattended(ctx, began)
	err = errors.Join(err, h.settle(ctx, err))
	if l.Trouble != "" && (last || errors.Is(err, worktree.ErrConflict)) {
		l.Paused = true
	}
	if saveErr := h.save(); saveErr != nil {
		return nil, cmp.Or(err, saveErr) // the record says running, so it will be recovered
	}
	report := r.report(l)
	report.HeldBy = l.Troubled()
	return report, err
}

func (h *hold) runUnattended(ctx context.Context, began time.Time) error {
	p, err := h.resume(ctx, Request{})
	if err == nil {
		err = h.followSettings(ctx, h.lane, p.Settings, "retry", nil)
	}
	if err == nil && !h.lane.Judging {
		err = p.unready
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return h.open(ctx, p, func(ctx context.Context, s *session) error {
		return s.run(ctx, Streams{Stdout: io.Discard}, cmp.Or(s.lane.Spec.Attempts, unattendedAttempts), began)
	})
}
