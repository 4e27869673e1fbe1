package report

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/store"
)

// maxStaleChecks bounds the worktrees that a list looks at.
const maxStaleChecks = 10

// List reports on every lane, oldest first. Only the newest verdicts are checked for being stale.
func (r *Reader) List(ctx context.Context) ([]*Lane, error) {
	lanes, err := r.Store.List(ctx)
	if err != nil {
		return nil, err
	}
	heldBy, err := r.heldBy(ctx)
	if err != nil {
		return nil, err
	}
	return r.describeAll(ctx, lanes, func(l *lane.Lane) *Lane {
		report := r.Of(l)
		report.HeldBy = heldBy(l)
		return report
	})
}

// Outline is a faster List, whose reports have only what a table of lanes
// needs: id, status, repository, owned paths, the change, and ports.
func (r *Reader) Outline(ctx context.Context) ([]*Lane, error) {
	lanes, err := r.Store.Outlines(ctx)
	if err != nil {
		return nil, err
	}
	return r.describeAll(ctx, lanes, func(l *lane.Lane) *Lane {
		v := cmp.Or(l.Verdict, new(lane.Verdict))
		return &Lane{
			ID: l.ID, Status: l.Status, Stopped: l.Paused, Checkout: l.Checkout, Owned: l.Spec.Owned, ReadOnly: l.Spec.ReadOnly,
			Tree: v.Tree, Changed: v.Changed, Added: v.Added, Deleted: v.Deleted, Published: l.Published,
			NothingChecked: l.Verdict.NothingChecked(),
		}
	})
}

// describeAll describes lanes, which may be outlines. Those that may be stranded or stale are read again, whole.
func (r *Reader) describeAll(ctx context.Context, lanes []*lane.Lane, describe func(*lane.Lane) *Lane) ([]*Lane, error) {
	reports, staleChecks := make([]*Lane, len(lanes)), 0
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, l := range slices.Backward(lanes) {
		mayBeStranded := l.Status == lane.Running || l.Partial || len(l.Published) > 0
		if l.Verdict != nil && staleChecks < maxStaleChecks {
			staleChecks++
		} else if !mayBeStranded {
			reports[i] = describe(l)
			continue
		}
		group.Go(func() error {
			reports[i] = r.describeAfresh(ctx, l, describe)
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(reports, func(report *Lane) bool { return report == nil }), err
}

// describeAfresh returns nil for a lane that is gone by now, or is still being created.
func (r *Reader) describeAfresh(ctx context.Context, l *lane.Lane, describe func(*lane.Lane) *Lane) *Lane {
	fresh, err := r.Recovery.Get(ctx, l.ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && fresh.Partial {
		return nil
	}
	if err != nil { // one lane that cannot be recovered must not hide the others
		r.Progress.Warn(l.ID, err.Error())
		return describe(l)
	}
	report := describe(fresh)
	report.Stale = files.StaleAtAGlance(ctx, r.Dirs, fresh)
	return report
}
