package runner

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/lane"
)

// maxStaleChecks bounds the worktrees that a list reads whole.
const maxStaleChecks = 10

// List reports on every lane, oldest first. Only the newest verdicts are checked for being stale.
func (r *Runner) List(ctx context.Context) ([]*Report, error) {
	lanes, err := r.store.List(ctx)
	if err != nil {
		return nil, err
	}
	holdup, err := r.holdups(ctx)
	if err != nil {
		return nil, err
	}
	return r.reportAll(ctx, lanes, func(l *lane.Lane) *Report {
		report := r.report(l)
		report.HeldBy = holdup(l)
		return report
	})
}

// Outline is a faster List, whose reports have only what a table of lanes
// needs: id, status, repository, owned paths, the change, and ports.
func (r *Runner) Outline(ctx context.Context) ([]*Report, error) {
	lanes, err := r.store.Outlines(ctx)
	if err != nil {
		return nil, err
	}
	return r.reportAll(ctx, lanes, func(l *lane.Lane) *Report {
		v := cmp.Or(l.Verdict, new(lane.Verdict))
		return &Report{
			ID: l.ID, Status: l.Status, Stopped: l.Paused, Checkout: l.Checkout, Owned: l.Spec.Owned, ReadOnly: l.Spec.ReadOnly,
			Tree: v.Tree, Changed: v.Changed, Added: v.Added, Deleted: v.Deleted, Published: l.Published,
			NothingChecked: l.Verdict.NothingChecked(),
		}
	})
}

// reportAll describes lanes, which may be outlines. Those that may be stranded,
// in use or stale are read again, whole.
func (r *Runner) reportAll(ctx context.Context, lanes []*lane.Lane, describe func(*lane.Lane) *Report) ([]*Report, error) {
	reports, checks := make([]*Report, len(lanes)), 0
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, l := range slices.Backward(lanes) {
		check := l.Verdict != nil && checks < maxStaleChecks
		if check {
			checks++
		} else if l.Status != lane.Running && !l.Partial && len(l.Published) == 0 {
			reports[i] = describe(l)
			continue
		}
		group.Go(func() error {
			switch fresh, err := r.get(ctx, l.ID); {
			case errors.Is(err, ErrNotFound), err == nil && fresh.Partial:
			case err != nil: // one lane that cannot be recovered does not hide the others
				r.progress.Warn(l.ID, err.Error())
				reports[i] = describe(l)
			default:
				reports[i] = describe(fresh)
				reports[i].Stale = r.looksStale(ctx, fresh)
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(reports, func(r *Report) bool { return r == nil }), err
}

// IDs lists the lanes' ids, quickly.
func (r *Runner) IDs(ctx context.Context) ([]string, error) {
	lanes, err := r.store.Outlines(ctx)
	var ids []string
	for _, l := range lanes {
		ids = append(ids, l.ID)
	}
	return ids, err
}
