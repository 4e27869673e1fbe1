package runner

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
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
// and returns that checkout. Without force the lane must be completed, and the
// checkout must have the changes that the lane started from.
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
	}
	evidence, err := h.tree.Evidence(ctx)
	switch {
	case err != nil && !errors.Is(err, worktree.ErrTooLarge):
		return nil, "", err
	case err != nil || evidence.Tree != l.Verdict.Tree:
		return nil, "", fault.Input("the verdict on lane %s is stale: its worktree has changed since", id).Hint("laneward check %s", id)
	case l.Status != lane.Completed && !force:
		return nil, "", fault.Input("lane %s is %s, not completed", id, l.Status).Hint("laneward show %s says why; to take the change all the same: laneward apply --force %[1]s", id)
	}
	if err := h.checkEarlier(ctx, repo); err != nil {
		if !force {
			return nil, "", err
		}
		h.warn("%v", err)
	}

	if len(l.Verdict.Changed) > 0 {
		if err := h.applyNoted(ctx, repo); err != nil {
			return nil, "", err
		}
	}
	if ignored := slices.Concat(evidence.Ignored, evidence.Unjudged); len(ignored) > 0 {
		h.warn("not copied, because git ignores them: %s; they are in %s", plain.Some(ignored), h.tree.Path())
	}
	return r.report(l), repo.Root, nil
}

func (h *hold) checkWorktree() error {
	if _, err := os.Stat(h.tree.Path()); err != nil {
		return fault.Input("the lane's worktree is gone: %w", err).Hint("laneward rm %s", h.lane.ID)
	}
	return nil
}
