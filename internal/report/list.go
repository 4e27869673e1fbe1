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

// maxStaleChecks bounds the worktrees that a list looks at, unless its filter needs them all.
const maxStaleChecks = 10

// List reports on every lane, oldest first. Only the newest verdicts are checked for being stale.
func (r *Reader) List(ctx context.Context) ([]*Lane, error) { return r.Select(ctx, Filter{}) }

// Select is List for the lanes that a filter selects.
func (r *Reader) Select(ctx context.Context, filter Filter) ([]*Lane, error) {
	lanes, err := r.Store.List(ctx)
	if err != nil {
		return nil, err
	}
	heldBy, err := r.heldBy(ctx)
	if err != nil {
		return nil, err
	}
	return r.describeAll(ctx, lanes, filter, func(l *lane.Lane) *Lane {
		report := r.ofRecord(l)
		report.HeldBy = heldBy(l)
		return report
	})
}

// Outline is a faster Select, whose reports have only what a table of lanes
// needs: id, status, age, repository, owned paths, the change, its standing, ports, the total of its usage, its wait, and where it runs.
func (r *Reader) Outline(ctx context.Context, filter Filter) ([]*Lane, error) {
	lanes, err := r.Store.Outlines(ctx)
	if err != nil {
		return nil, err
	}
	return r.describeAll(ctx, lanes, filter, func(l *lane.Lane) *Lane {
		v := cmp.Or(l.Verdict, new(lane.Verdict))
		return &Lane{
			ID: l.ID, Status: l.Status, Stopped: l.Paused, Created: l.Created, Checkout: l.Checkout, Owned: l.Spec.Owned, ReadOnly: l.Spec.ReadOnly,
			Tree: v.Tree, Changed: v.Changed, Files: v.FileCount(), Added: v.Added, Deleted: v.Deleted, Published: l.Published,
			NothingChecked: l.Verdict.NothingChecked(), Usage: totalOf(l.Usage), AsksForBudget: l.AsksForBudget(), Waiting: waitingOf(l),
			Remote: l.Spec.IsRemote(), Job: r.jobOf(l),
		}
	})
}

// describeAll describes the lanes that a filter selects. They may be outlines.
func (r *Reader) describeAll(ctx context.Context, lanes []*lane.Lane, filter Filter, describe func(*lane.Lane) *Lane) ([]*Lane, error) {
	lanes = slices.DeleteFunc(lanes, func(l *lane.Lane) bool { return !filter.maySelect(l) })
	staleChecks := maxStaleChecks
	if filter.needsWorktrees() {
		staleChecks = len(lanes)
	}
	lanes, stale, err := r.refreshAll(ctx, lanes, staleChecks)
	if err != nil {
		return nil, err
	}
	standings := r.Standings(ctx, lanes)
	reports := make([]*Lane, 0, len(lanes))
	for _, l := range lanes {
		report := describe(l)
		report.Stale = stale[l.ID]
		r.setStanding(ctx, report, l, standings[l.ID])
		if filter.selects(report) {
			reports = append(reports, report)
		}
	}
	return reports, ctx.Err()
}

func mayBeStranded(l *lane.Lane) bool {
	return l.Status == lane.Running || l.Partial || len(l.Published) > 0
}

// refreshAll reads again, whole, the lanes that may be stranded and the newest staleChecks
// of those with a verdict. It returns the lanes that still exist, and which of them are stale.
func (r *Reader) refreshAll(ctx context.Context, lanes []*lane.Lane, staleChecks int) (fresh []*lane.Lane, stale map[string]bool, err error) {
	isStale := make([]bool, len(lanes))
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, l := range slices.Backward(lanes) {
		if l.Verdict != nil && staleChecks > 0 {
			staleChecks--
		} else if !mayBeStranded(l) {
			continue
		}
		group.Go(func() error {
			lanes[i], isStale[i] = r.refresh(ctx, l)
			return ctx.Err()
		})
	}
	err = group.Wait()
	stale = map[string]bool{}
	for i, l := range lanes {
		if l != nil && isStale[i] {
			stale[l.ID] = true
		}
	}
	return slices.DeleteFunc(lanes, func(l *lane.Lane) bool { return l == nil }), stale, err
}

// refresh returns nil for a lane that is gone by now, or is still being created.
func (r *Reader) refresh(ctx context.Context, l *lane.Lane) (fresh *lane.Lane, stale bool) {
	fresh, err := r.Recovery.Get(ctx, l.ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && fresh.Partial {
		return nil, false
	}
	if err != nil { // one lane that cannot be recovered must not hide the others
		r.Progress.Warn(l.ID, err.Error())
		return l, false
	}
	return fresh, files.StaleAtAGlance(ctx, r.Dirs, fresh)
}
