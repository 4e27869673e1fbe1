package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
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
		if result == nil { // it has moved all the same
			result = r.Reports.Of(l)
		}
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
	carried, conflict, err := r.carry(ctx, locked, evidence, to)
	if err != nil {
		return err
	}
	isJudged := l.Verdict != nil && l.Verdict.Tree == evidence.Tree
	if onto == "" && isJudged && carried.Taken && carried.Empty { // it stays applied
		r.say(l.ID).Step("that has all of its change, so it stays where it is; to go on in this lane from there: laneward rebase %s --onto HEAD", l.ID)
		return nil
	}
	given, err := r.giveAgain(ctx, locked, p, listing, evidence, to.Commit)
	if err != nil {
		return err
	}
	move := worktree.Rebase{Onto: to.Commit, Given: given, Evidence: evidence, Tree: carried.Tree}
	if err := r.Recovery.Rebase(ctx, locked, to, move, conflict); err != nil {
		return err
	}
	for _, missing := range listing.Source.Submodules.Missing {
		r.say(l.ID).Warn("%s", missing)
	}
	return nil
}

// giveAgain returns the .env files and copies that the lane is to have on a new base. They are made afresh, unless the
// lane has edited or copied one. Such a file stays out of its change only while the lane has the same original.
func (r *Runner) giveAgain(ctx context.Context, locked *store.Locked, p *plan.Plan, listing plan.Listing, evidence *worktree.Evidence, base string) (worktree.GivenFiles, error) {
	if len(evidence.Placeholders) > 0 {
		return locked.Tree.GivenOn(ctx, base)
	}
	given, err := r.Planner.Give(ctx, locked.Lane, p, listing)
	locked.Lane.SetMasked(given.Hidden)
	return given.Files, err
}

// prepareRebase refuses a lane that cannot be moved, or could not be judged afterwards, and plans any other.
func (r *Runner) prepareRebase(ctx context.Context, locked *store.Locked) (*plan.Plan, error) {
	l := locked.Lane
	if err := l.CheckHasCheckout(); err != nil {
		return nil, err
	}
	if l.BeingRemade() {
		return nil, fault.Input("lane %s was stopped while it took in the lanes that it comes after", l.ID).Hint("laneward run %s", l.ID)
	}
	p, err := r.planAgain(ctx, locked, Request{}, "check")
	if err != nil {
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
