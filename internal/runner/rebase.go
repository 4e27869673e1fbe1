package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// Rebase moves a lane's change to the commit that onto names in the lane's checkout, or to HEAD, and judges
// it there. A lane whose agent has yet to run is moved, and stays pending; then conflicts lists what did not merge.
func (r *Runner) Rebase(ctx context.Context, id, onto string) (_ *report.Lane, conflicts []string, err error) {
	began := time.Now()
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	defer locked.Unlock()
	ctx, done := locked.UntilStopped(ctx)
	defer done()

	if err := r.moveLane(ctx, locked, onto); err != nil {
		return nil, nil, cmp.Or(context.Cause(ctx), err)
	}
	l := locked.Lane
	if l.Judging && !l.HasUnreadRevision() {
		result, err := r.checkLocked(ctx, locked, Request{}, began)
		return result, nil, err
	}
	if l.Conflict != nil {
		conflicts = l.Conflict.Paths
	}
	return r.Reports.Of(l), conflicts, nil
}

// QueueRebase is Rebase, but leaves the judging to the conductor.
func (r *Runner) QueueRebase(ctx context.Context, id, onto string) error {
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	return r.moveLane(ctx, locked, onto)
}

// moveLane does the part of a rebase that needs no container.
func (r *Runner) moveLane(ctx context.Context, locked *store.Locked, onto string) error {
	l := locked.Lane
	p, err := r.prepareRebase(ctx, locked)
	if err != nil {
		return err
	}
	to, err := r.newBase(ctx, locked, onto)
	if err != nil {
		return err
	}
	if to.Commit == l.Base {
		r.say(l.ID).Step("it is on %.12s already", l.AskedBase())
		return r.withdrawIfStale(ctx, locked)
	}
	r.say(l.ID).Step("rebasing onto %.12s", cmp.Or(to.Origin, to.Commit))
	evidence, err := locked.Tree.Evidence(ctx)
	if err != nil {
		return err
	}
	if err := locked.Tree.CheckNothingCommitted(ctx, evidence, to.Commit); err != nil {
		return err
	}
	// Listing the new base also fetches what a partial clone lacks of it, which the merge needs.
	listing, err := plan.StartListing(ctx, locked.Tree.Repo, to.Commit, r.Dirs.Cache(l.Repository))()
	if err != nil {
		return err
	}
	tree, conflict, err := r.carry(ctx, locked, evidence, to.Commit)
	if err != nil {
		return err
	}
	given, err := r.Planner.Give(ctx, l, p, listing)
	if err != nil {
		return err
	}
	l.SetMasked(given.Hidden)
	move := worktree.Rebase{Onto: to.Commit, Given: given.Files, Evidence: evidence, Tree: tree}
	if err := r.Recovery.Rebase(ctx, locked, to, move, conflict); err != nil {
		return err
	}
	for _, missing := range listing.Source.Submodules.Missing {
		r.say(l.ID).Warn("%s", missing)
	}
	return nil
}

// prepareRebase refuses a lane that cannot be moved, or could not be judged afterwards, and plans any other.
func (r *Runner) prepareRebase(ctx context.Context, locked *store.Locked) (*plan.Plan, error) {
	l := locked.Lane
	switch {
	case l.Pin != nil:
		return nil, fault.Input("lane %s came from a bundle, and belongs to no checkout", l.ID).Hint("read it, then: laneward diff %s | git apply", l.ID)
	case l.Origin != "" && !l.Stacked:
		return nil, fault.Input("lane %s was stopped while it took in the lanes that it comes after", l.ID).Hint("laneward run %s", l.ID)
	}
	if err := locked.Tree.CheckNoGitOperation(); err != nil {
		return nil, err
	}
	p, err := r.resume(ctx, locked, Request{})
	if err != nil {
		return nil, err
	}
	if err := r.Planner.FollowSettings(ctx, l, p.Settings, "check", nil); err != nil {
		return nil, err
	}
	return p, locked.Tree.Reattach(ctx)
}

// withdrawIfStale has a lane judged again if its verdict is not about what the worktree holds.
func (r *Runner) withdrawIfStale(ctx context.Context, locked *store.Locked) error {
	if !files.LooksStale(ctx, r.Dirs, locked.Lane) {
		return nil
	}
	if err := locked.Lane.WithdrawVerdict(time.Now()); err != nil {
		return err
	}
	return locked.Save()
}

// carry merges the lane's change into onto. conflict is nil if it merged cleanly.
func (r *Runner) carry(ctx context.Context, locked *store.Locked, evidence *worktree.Evidence, onto string) (tree string, conflict *lane.Conflict, err error) {
	change, err := r.changeToCarry(ctx, locked, evidence)
	if err != nil {
		return "", nil, err
	}
	earlier, err := r.passedVersions(ctx, locked, change.Base)
	if err != nil {
		return "", nil, err
	}
	carried, err := locked.Tree.Carry(ctx, change, earlier, onto)
	if err != nil || len(carried.Conflicts) == 0 {
		return carried.Tree, nil, err
	}
	return carried.Tree, &lane.Conflict{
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

// passedVersions returns the latest trees on base that have passed, newest first. The person may have taken any of them.
func (r *Runner) passedVersions(ctx context.Context, locked *store.Locked, base string) (trees []string, err error) {
	const most = 10
	attempts, err := r.Store.Attempts(ctx, locked.ID)
	if err != nil || base != locked.Lane.Base {
		return nil, err
	}
	for _, attempt := range slices.Backward(attempts) {
		for _, v := range slices.Backward(attempt.Verdicts) {
			if v.Base != base || len(v.Reasons) > 0 || len(v.Changed) == 0 || len(trees) == most {
				continue
			}
			own, err := locked.Tree.OwnChange(ctx, v.Tree)
			if err == nil && !slices.Contains(trees, own.Tree) { // git gc may have pruned a part of it
				trees = append(trees, own.Tree)
			}
		}
	}
	return trees, nil
}
