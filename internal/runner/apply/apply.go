// Package apply copies a lane's judged change into the person's checkout, whole
// or not at all. Call Job.Run. UndoAll clears up after an apply that was killed.
package apply

import (
	"context"
	"errors"
	"slices"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Job is one apply.
type Job struct {
	Dirs   home.Dirs
	Store  *store.Store
	Locked *store.Locked
	Into   *gitrepo.Repo
	// Force takes a change that has not completed, or whose earlier lanes the checkout lacks.
	Force bool
	Say   progress.Printer
}

// Run checks that the worktree is still what was judged, and applies that.
func (j Job) Run(ctx context.Context) error {
	l := j.Locked.Lane
	evidence, err := CheckJudged(ctx, l, j.Locked.Tree, j.Into)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(l.Verdict.Reasons, func(r lane.Reason) bool { return r.Kind == lane.KindConflict }) {
		return fault.Input("lane %s still has the conflicts of its rebase", l.ID).Hint("laneward show %s says how to resolve them", l.ID)
	}
	if l.Status != lane.Completed && !j.Force {
		return fault.Input("lane %s is %s, not completed", l.ID, l.Status).
			Hint("laneward show %s says why; to take the change all the same: laneward apply --force %[1]s", l.ID)
	}
	if err := j.checkEarlier(ctx); err != nil {
		if !j.Force {
			return err
		}
		j.Say.Warn("%v", err)
	}
	// A revision may have taken back all that an earlier apply copied.
	_, appliedBefore := j.Locked.Tree.AppliedBefore(ctx, l.Verdict.Tree, j.Into)
	if len(l.Verdict.Changed) > 0 || appliedBefore {
		apply := func() error { return j.Locked.Tree.Apply(ctx, l.Verdict.Tree, j.Into) }
		if err := withMarker(ctx, j.Dirs, l.ID, j.Into, j.Say, apply); err != nil {
			return j.explain(ctx, err)
		}
	}
	WarnOfIgnored(j.Say, j.Locked.Tree, evidence)
	return nil
}

// explain rewords a conflict with the person's own edits of the change, which they need not move out of the way.
func (j Job) explain(ctx context.Context, failure error) error {
	if !errors.Is(failure, worktree.ErrInTheWay) {
		return failure
	}
	l := j.Locked.Lane
	change := worktree.JudgedChange{Branch: l.Branch(), Base: l.Base, Tree: l.Verdict.Tree}
	applied, err := j.Locked.Tree.Taken().IsApplied(ctx, change, j.Into)
	if err != nil || !applied {
		return failure
	}
	return fault.Input("%w to %s, and was edited there since", worktree.ErrAlreadyApplied, j.Into.Root).
		Hint("to see the lane's own version: laneward diff %s", l.ID)
}

// CheckJudged refuses a lane that has no judged change for that checkout, or whose worktree has changed since.
func CheckJudged(ctx context.Context, l *lane.Lane, tree *worktree.Worktree, into *gitrepo.Repo) (*worktree.Evidence, error) {
	if err := l.CheckHasCheckout(); err != nil {
		return nil, err
	}
	switch {
	case into.CommonDir != l.Repository:
		return nil, fault.Input("lane %s belongs to %s", l.ID, l.Checkout).Hint("run this from there")
	case l.Verdict == nil || l.Verdict.Tree == "":
		return nil, fault.Input("lane %s has no judged change", l.ID).Hint("laneward check %s", l.ID)
	}
	evidence, err := tree.Evidence(ctx)
	switch {
	case err != nil && !errors.Is(err, worktree.ErrTooLarge):
		return nil, err
	case err != nil || evidence.Tree != l.Verdict.Tree:
		return nil, fault.Input("the verdict on lane %s is stale: its worktree has changed since", l.ID).Hint("laneward check %s", l.ID)
	}
	return evidence, nil
}

// WarnOfIgnored names the files of a lane that an apply has left behind.
func WarnOfIgnored(say progress.Printer, tree *worktree.Worktree, evidence *worktree.Evidence) {
	if ignored := slices.Concat(evidence.Ignored, evidence.Unjudged); len(ignored) > 0 {
		say.Warn("not copied, because git ignores them: %s; they are in %s", plain.Some(ignored), tree.Path())
	}
}

// Integration applies the merged changes of several lanes, from the temporary lane in which they were judged.
func Integration(ctx context.Context, dirs home.Dirs, temporary *store.Locked, patch worktree.Patch, into *gitrepo.Repo, say progress.Printer) error {
	apply := func() error { return temporary.Tree.ApplyPatch(ctx, patch, into) }
	return withMarker(ctx, dirs, temporary.ID+integrationSuffix, into, say, apply)
}
