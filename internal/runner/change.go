package runner

import (
	"context"

	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/apply"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/taken"
)

// Apply copies the judged change into the checkout that holds dir, uncommitted,
// and returns that checkout. Without force the lane must be completed, and the
// checkout must have the changes that the lane started from.
func (r *Runner) Apply(ctx context.Context, id, dir string, force bool) (_ *report.AppliedLane, checkout string, err error) {
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return nil, "", err
	}
	defer locked.Unlock()
	into, err := r.Repo(ctx, dir)
	if err != nil {
		return nil, "", err
	}
	appliedBefore, err := r.Reports.NoteUndoneApplies(ctx, into.Root)
	if err != nil {
		return nil, "", err
	}
	job := apply.Job{Dirs: r.Dirs, Store: r.Store, Locked: locked, Into: into, Force: force, Say: r.say(id)}
	if err := job.Run(ctx); err != nil {
		return nil, "", err
	}
	if locked.Tree.Stacked { // any other lane would conflict with those whose lines it rewrites
		taken.RecordOverwrites(ctx, into, files.JudgedTrees(r.Dirs, into.CommonDir, appliedBefore))
	}
	return r.reportApplied(ctx, locked, into), into.Root, nil
}

// reportApplied reports on a lane that has just been applied, and on whether the checkout is now its judged tree.
func (r *Runner) reportApplied(ctx context.Context, locked *store.Locked, into *gitrepo.Repo) *report.AppliedLane {
	differences, err := locked.Tree.CheckoutDifferences(ctx, locked.Lane.Verdict.Tree, into)
	applied := &report.AppliedLane{Lane: r.Reports.Of(locked.Lane), Differences: nonnil.List(differences)}
	const advice = "; to judge the applied lanes on HEAD: laneward integrate"
	switch {
	case err != nil: // the change is in the checkout, so this must not look like a failed apply
		applied.Warning = "cannot tell whether the checkout is the tree that was judged: " + err.Error() + advice
	case len(differences) > 0:
		applied.Warning = "the checkout is not the tree that was judged, since it differs in " + plain.Some(differences) + advice
	default:
		applied.IsJudgedTree = true
	}
	return applied
}
