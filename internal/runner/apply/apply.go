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
)

// Job is one apply.
type Job struct {
	Dirs   home.Dirs
	Store  *store.Store
	Locked *store.Locked
	Into   *worktree.Repo
	// Force takes a change that has not completed, or whose earlier lanes the checkout lacks.
	Force bool
	Say   progress.Printer
}

// Run checks that the worktree is still what was judged, and applies that.
func (j Job) Run(ctx context.Context) error {
	l := j.Locked.Lane
	switch {
	case l.Pin != nil:
		return fault.Input("lane %s came from a bundle, and belongs to no checkout", l.ID).Hint("read it, then: laneward diff %s | git apply", l.ID)
	case j.Into.CommonDir != l.Repository:
		return fault.Input("lane %s belongs to %s", l.ID, l.Checkout).Hint("run this from there")
	case l.Verdict == nil || l.Verdict.Tree == "":
		return fault.Input("lane %s has no judged change", l.ID).Hint("laneward check %s", l.ID)
	}
	evidence, err := j.Locked.Tree.Evidence(ctx)
	switch {
	case err != nil && !errors.Is(err, worktree.ErrTooLarge):
		return err
	case err != nil || evidence.Tree != l.Verdict.Tree:
		return fault.Input("the verdict on lane %s is stale: its worktree has changed since", l.ID).Hint("laneward check %s", l.ID)
	case l.Status != lane.Completed && !j.Force:
		return fault.Input("lane %s is %s, not completed", l.ID, l.Status).
			Hint("laneward show %s says why; to take the change all the same: laneward apply --force %[1]s", l.ID)
	}
	if err := j.checkEarlier(ctx); err != nil {
		if !j.Force {
			return err
		}
		j.Say.Warn("%v", err)
	}
	if len(l.Verdict.Changed) > 0 {
		if err := j.applyWithMarker(ctx); err != nil {
			return err
		}
	}
	if ignored := slices.Concat(evidence.Ignored, evidence.Unjudged); len(ignored) > 0 {
		j.Say.Warn("not copied, because git ignores them: %s; they are in %s", plain.Some(ignored), j.Locked.Tree.Path())
	}
	return nil
}
