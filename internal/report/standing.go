package report

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/taken"
)

// Standing says whether a lane's judged change is applied to its checkout, and how far the lane is behind that.
type Standing = taken.Standing

// Standings returns the standing of each lane, by id. The lanes may be outlines. It reads no lane's
// worktree, and is cheap to call again. A lane whose checkout cannot be read has the zero Standing.
func (r *Reader) Standings(ctx context.Context, lanes []*lane.Lane) map[string]Standing {
	byCheckout := map[gitrepo.Repo][]*lane.Lane{}
	for _, l := range lanes {
		if !l.Partial {
			checkout := gitrepo.Repo{Root: l.Checkout, CommonDir: l.Repository}
			byCheckout[checkout] = append(byCheckout[checkout], l)
		}
	}
	standings := make(map[string]Standing, len(lanes))
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for checkout, lanes := range byCheckout {
		group.Go(func() error {
			found, err := taken.Standings(ctx, &checkout, files.JudgedTrees(r.Dirs, checkout.CommonDir, lanes))
			mu.Lock()
			defer mu.Unlock()
			for i, standing := range found {
				standings[lanes[i].ID] = standing
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		slog.Debug("checkout not read", "error", err)
	}
	return standings
}

// NoteUndoneApplies looks at the lanes of a checkout before something is applied to it. Otherwise
// new edits to the lines of a change that the person has thrown away would pass for edits of that change.
// It returns the outlines of those that are applied.
func (r *Reader) NoteUndoneApplies(ctx context.Context, checkout string) (applied []*lane.Lane, err error) {
	lanes, err := r.Store.Outlines(ctx)
	if err != nil {
		return nil, err
	}
	lanes = slices.DeleteFunc(lanes, func(l *lane.Lane) bool { return l.Checkout != checkout })
	standings := r.Standings(ctx, lanes)
	return slices.DeleteFunc(lanes, func(l *lane.Lane) bool { return !standings[l.ID].Applied }), ctx.Err()
}

// standingTimeout bounds what Of waits for git, since nothing can interrupt it.
const standingTimeout = 10 * time.Second

func (r *Reader) standingOf(ctx context.Context, l *lane.Lane) Standing {
	return r.Standings(ctx, []*lane.Lane{l})[l.ID]
}

// IsApplied is the Applied of Show. It reads every file of the lane's worktree.
func (r *Reader) IsApplied(ctx context.Context, l *lane.Lane) bool {
	if l.Verdict == nil {
		return false
	}
	report := &Lane{Tree: l.Verdict.Tree, Stale: files.LooksStale(ctx, r.Dirs, l)}
	r.setStanding(ctx, report, l, r.standingOf(ctx, l))
	return report.Applied
}

// setStanding fills in Applied and Behind. Set Stale first: a worktree that has
// been edited since the verdict counts as applied only if those edits are taken too.
func (r *Reader) setStanding(ctx context.Context, report *Lane, l *lane.Lane, standing Standing) {
	report.Applied, report.Behind = standing.Applied, standing.Behind
	if !report.Stale {
		return
	}
	report.Applied = false
	w := files.Worktree(r.Dirs, l)
	if tree := w.SightedTree(); tree != "" && tree != report.Tree {
		found, err := taken.Standings(ctx, w.Repo, []taken.LaneTree{{Lane: w.Taken(), Tree: tree}})
		report.Applied = err == nil && found[0].Applied
	}
}
