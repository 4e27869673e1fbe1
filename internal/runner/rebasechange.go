package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// carry merges the lane's change into a new base. conflict is nil if it merged cleanly.
func (r *Runner) carry(ctx context.Context, locked *store.Locked, evidence *worktree.Evidence, to lane.Base) (carried worktree.Carried, conflict *lane.Conflict, err error) {
	change, err := r.changeToCarry(ctx, locked, evidence)
	if err != nil {
		return carried, nil, err
	}
	earlier, err := r.passedVersions(ctx, locked.ID)
	if err != nil {
		return carried, nil, err
	}
	carried, err = locked.Tree.Carry(ctx, change, earlier, to.Commit)
	if err == nil && to.Dirty && (carried.Taken || r.Reports.IsApplied(ctx, locked.Lane)) {
		err = checkCommitted(ctx, locked, change, earlier, cmp.Or(to.Origin, to.Commit))
	}
	if err != nil || len(carried.Conflicts) == 0 {
		return carried, nil, err
	}
	return carried, &lane.Conflict{
		Markers: carried.Markers, Paths: carried.Conflicts, InNote: carried.InNote,
		Tree: carried.Tree, FromBase: change.Base, FromTree: change.Tree,
	}, nil
}

// changeToCarry returns the lane's change without the markers of an earlier rebase.
func (r *Runner) changeToCarry(ctx context.Context, locked *store.Locked, evidence *worktree.Evidence) (worktree.JudgedChange, error) {
	l := locked.Lane
	change, err := locked.Tree.PortableChange(ctx, evidence.Tree)
	if err != nil || l.Conflict == nil {
		return change, err
	}
	if change.Tree == l.Conflict.Tree { // nobody has begun to resolve it
		change.Base, change.Tree = l.Conflict.FromBase, l.Conflict.FromTree
		return change, nil
	}
	left, err := judge.Conflicts(ctx, locked.Tree, evidence.Tree, l.Conflict)
	if err == nil && len(left) > 0 {
		err = fault.Input("lane %s is part of the way through a conflict: %s", l.ID, plain.Line(left[0].Detail)).
			Hint("resolve it in %s, or: laneward revise %s 'Resolve the conflicts.'", locked.Tree.Path(), l.ID)
	}
	return change, err
}

// passedVersions returns the lane's latest changes that have passed, newest first. The person may have taken any of them.
func (r *Runner) passedVersions(ctx context.Context, id string) (versions []worktree.JudgedChange, err error) {
	const most = 10
	attempts, err := r.Store.Attempts(ctx, id)
	for _, attempt := range slices.Backward(attempts) {
		for _, v := range slices.Backward(attempt.Verdicts) {
			version := worktree.JudgedChange{Base: v.Base, Tree: v.Tree}
			if len(v.Reasons) == 0 && len(v.Changed) > 0 && !slices.Contains(versions, version) {
				versions = append(versions, version)
			}
		}
	}
	return versions[:min(len(versions), most)], err
}

// checkCommitted refuses a checkout that has the lane's change only uncommitted. On that base the
// change would no longer be the lane's, and would be lost if the person then discarded it.
func checkCommitted(ctx context.Context, locked *store.Locked, change worktree.JudgedChange, earlier []worktree.JudgedChange, checkout string) error {
	head, err := locked.Tree.Repo.Resolve(ctx, checkout+"^")
	if err != nil {
		return err
	}
	onHead, err := locked.Tree.Carry(ctx, change, earlier, head)
	if err != nil || onHead.Taken {
		return err
	}
	return fault.Input("the change of lane %s is in your checkout, and is not committed", locked.ID).Hint("commit it or take it out, and then rebase")
}
