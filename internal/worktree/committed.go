package worktree

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
)

// isCommittedIn reports whether each file of a change has been committed between its base and tip.
// The person may have edited the change between its apply and that commit, as a formatter does.
func (w *Worktree) isCommittedIn(ctx context.Context, change JudgedChange, tip string) (bool, error) {
	deltas, err := w.deltasOf(ctx, change.Base, change.Tree)
	if err != nil {
		return false, err
	}
	committed, err := w.Taken().CommittedVersions(ctx, []string{tip}, []string{change.Base})
	if err != nil {
		return false, err
	}
	missing := slices.DeleteFunc(deltas, func(d git.Delta) bool { return w.Taken().AnyContains(ctx, d, committed[d.Path]) })
	if len(missing) == 0 {
		return true, nil
	}
	// Only the checkout can tell an edit of the change from a rival to it. Its answer holds for tip if both have the same files.
	same, err := w.checkoutAgreesWith(ctx, tip, change.Base, missing)
	if err != nil || !same {
		return false, err
	}
	return w.Taken().IsApplied(ctx, change, w.Repo)
}

// isStackCommittedIn is isCommittedIn for the lane's own change, and for those of the lanes beneath its base.
func (w *Worktree) isStackCommittedIn(ctx context.Context, own JudgedChange, tip string) (bool, error) {
	beneath, err := w.StackedChanges(ctx, tip)
	if err != nil {
		return false, err
	}
	for _, change := range append(beneath, own) {
		committed, err := w.isCommittedIn(ctx, change, tip)
		if err != nil || !committed {
			return false, err
		}
	}
	return true, nil
}

// checkoutAgreesWith reports whether tip has changed the file of each delta since base, to just what the checkout has.
func (w *Worktree) checkoutAgreesWith(ctx context.Context, tip, base string, deltas []git.Delta) (bool, error) {
	sinceBase, err := w.deltasOf(ctx, base, tip)
	if err != nil {
		return false, err
	}
	inTip := git.VersionsAfter(sinceBase)
	for _, d := range deltas {
		if _, changed := inTip[d.Path]; !changed {
			return false, nil
		}
	}
	inCheckout, err := w.checkoutVersions(ctx, deltas, w.Repo)
	if err != nil {
		return false, err
	}
	differs := func(d git.Delta) bool { return inCheckout[d.Path] != inTip[d.Path] }
	return !slices.ContainsFunc(deltas, differs), nil
}
