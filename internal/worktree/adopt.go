package worktree

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Adopt writes tree into a freshly created worktree, and quarantines hazards as if
// a lane had written it. It reports whether the worktree's Evidence is then
// exactly that tree.
func (w *Worktree) Adopt(ctx context.Context, tree string) (bool, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return false, err
	}
	if err := w.markAdopted(ctx, base, tree); err != nil {
		return false, err
	}
	if err := w.writeAsLane(ctx, base, tree); err != nil {
		return false, err
	}
	evidence, err := w.Evidence(ctx)
	if errors.Is(err, ErrTooLarge) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return evidence.Tree == tree, nil
}

// writeAsLane writes tree into the worktree between Lend and Reclaim.
func (w *Worktree) writeAsLane(ctx context.Context, base *baseline, tree string) (err error) {
	defer func() {
		_, reclaimErr := w.Reclaim(context.WithoutCancel(ctx))
		err = errors.Join(err, reclaimErr)
	}()
	if err := w.Lend(-1, -1); err != nil {
		return err
	}
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return err
	}
	root, err := w.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	return w.applyDeltas(ctx, base, deltas, root)
}

// markAdopted records the paths that tree adds, so that no ignore rule on this
// machine can take them out of the change.
func (w *Worktree) markAdopted(ctx context.Context, base *baseline, tree string) error {
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return err
	}
	return w.saveBaseline(base.adopting(deltas))
}

// adopting returns a copy of b in which no ignore rule applies to the paths that deltas add.
func (b *baseline) adopting(deltas []git.Delta) *baseline {
	marked := *b
	marked.Adopted = map[string]bool{}
	for _, d := range deltas {
		if d.From.Present() {
			continue
		}
		marked.Adopted[d.Path] = true
		for dir := range fileio.Parents(d.Path) {
			marked.Adopted[dir] = true
		}
	}
	return &marked
}
