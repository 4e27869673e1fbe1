package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree"
)

// newBase returns the commit that a rebase moves a lane to, with the changes of the lanes that it is stacked on.
func (r *Runner) newBase(ctx context.Context, locked *store.Locked, onto string) (lane.Base, error) {
	base, err := r.askedBase(ctx, locked, onto)
	if err != nil || !locked.Lane.Stacked {
		return base, err
	}
	changes, err := r.earlierChanges(ctx, locked)
	if err != nil {
		return base, err
	}
	stacked, err := locked.Tree.Restack(ctx, base.Commit, changes)
	if err == nil && stacked != base.Commit {
		base.Origin, base.Commit = base.Commit, stacked
	}
	return base, err
}

// askedBase returns the commit that onto names. Without one that is HEAD, or for a
// lane that has started from uncommitted work, the checkout as it is now.
func (r *Runner) askedBase(ctx context.Context, locked *store.Locked, onto string) (lane.Base, error) {
	l := locked.Lane
	ofEarlierLanes, err := locked.Tree.UncommittedInBase(ctx, l.AskedBase())
	if err != nil {
		return lane.Base{}, err
	}
	if onto != "" || !l.Dirty && len(ofEarlierLanes) == 0 {
		commit, err := locked.Tree.Repo.Resolve(ctx, cmp.Or(onto, "HEAD"))
		return lane.Base{Commit: commit}, err
	}
	checkout, err := r.Planner.CommitCheckout(ctx, l)
	if err != nil {
		return lane.Base{}, err
	}
	checkout.Announce(r.say(l.ID))
	return lane.Base{Commit: checkout.Commit, Dirty: checkout.Paths > 0}, nil
}

// earlierChanges returns the changes of the lanes that this one comes after, directly or not, oldest first. Each is as that
// lane was last judged. If the lane is gone or is not completed now, it is the one that this lane has been on.
func (r *Runner) earlierChanges(ctx context.Context, locked *store.Locked) ([]worktree.JudgedChange, error) {
	l := locked.Lane
	changes, err := locked.Tree.StackedChanges(ctx, l.AskedBase())
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, change := range changes {
		ids = append(ids, change.LaneID())
	}
	for _, id := range l.Spec.After {
		if !slices.Contains(ids, id) { // it had changed nothing, or the base had its change
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		earlier, err := r.Recovery.Get(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		if earlier.Repository != l.Repository || earlier.Status != lane.Completed || earlier.CreatedAfterStartOf(l) {
			continue
		}
		if files.Stale(ctx, r.Dirs, earlier) {
			r.say(l.ID).Warn("lane %s was edited since its verdict; this one goes on from what was judged", id)
		}
		now, err := files.Worktree(r.Dirs, earlier).StoreChange(ctx, earlier.Verdict.Tree)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(changes, func(c worktree.JudgedChange) bool { return c.Branch == now.Branch }); i >= 0 {
			changes[i] = now
		} else {
			changes = append(changes, now)
		}
	}
	return changes, nil
}
