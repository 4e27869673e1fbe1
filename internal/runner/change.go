package runner

import (
	"context"
	"io"
	"os"

	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
)

// Diff writes the lane's change as it is now, judged or not, as a patch.
func (r *Runner) Diff(ctx context.Context, id string, w io.Writer) (*worktree.Evidence, error) {
	l, err := r.get(ctx, id)
	if err != nil {
		return nil, err
	}
	tree := r.worktree(l)
	evidence, err := tree.Evidence(ctx)
	if err != nil {
		return nil, err
	}
	return evidence, tree.Diff(ctx, evidence.Tree, w, false)
}

// Apply copies the judged change into the checkout that holds dir, uncommitted,
// and returns that checkout. Without force the lane must be completed.
func (r *Runner) Apply(ctx context.Context, id, dir string, force bool) (report *Report, checkout string, err error) {
	h, err := r.hold(ctx, id)
	if err != nil {
		return nil, "", err
	}
	defer h.release()
	l := h.lane
	repo, err := r.Repo(ctx, dir)
	switch {
	case err != nil:
		return nil, "", err
	case l.Pin != nil:
		return nil, "", fault.Input("lane %s came from a bundle, and belongs to no checkout", id).Hint("read it, then: laneward diff %s | git apply", id)
	case repo.CommonDir != l.Repository:
		return nil, "", fault.Input("lane %s belongs to %s", id, l.Checkout).Hint("run this from there")
	case l.Verdict == nil || l.Verdict.Tree == "":
		return nil, "", fault.Input("lane %s has no judged change", id).Hint("laneward check %s", id)
	case r.stale(ctx, l):
		return nil, "", fault.Input("the verdict on lane %s is stale: its worktree has changed since", id).Hint("laneward check %s", id)
	case l.Status != lane.Completed && !force:
		return nil, "", fault.Input("lane %s is %s, not completed", id, l.Status).Hint("laneward show %s says why; to take the change all the same: laneward apply --force %[1]s", id)
	case len(l.Verdict.Changed) > 0:
		err = h.applyNoted(ctx, repo)
	}
	return r.report(l), repo.Root, err
}

func (h *hold) checkWorktree() error {
	if _, err := os.Stat(h.tree.Path()); err != nil {
		return fault.Input("the lane's worktree is gone: %w", err).Hint("laneward rm %s", h.lane.ID)
	}
	return nil
}
