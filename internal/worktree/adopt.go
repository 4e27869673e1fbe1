package worktree

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Adopt makes a worktree that is as Create left it hold tree, and sweeps it as
// if a lane had written that. It reports whether the evidence is then that very tree.
func (w *Worktree) Adopt(ctx context.Context, tree string) (bool, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return false, err
	}
	if err := w.markAdopted(ctx, base, tree); err != nil {
		return false, err
	}
	if err = w.Lend(-1, -1); err == nil {
		err = w.updateToTree(ctx, base, tree, w.Path())
	}
	if _, sweepErr := w.Reclaim(context.WithoutCancel(ctx)); err != nil || sweepErr != nil {
		return false, errors.Join(err, sweepErr)
	}
	evidence, err := w.Evidence(ctx)
	if errors.Is(err, ErrTooLarge) {
		return false, nil
	}
	return err == nil && evidence.Tree == tree, err
}

// markAdopted keeps any ignore rule from taking a file out of tree.
func (w *Worktree) markAdopted(ctx context.Context, base *baseline, tree string) error {
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return err
	}
	base.Adopted = map[string]bool{}
	for _, d := range deltas {
		if d.from.present() {
			continue
		}
		base.Adopted[d.path] = true
		for dir := range fileio.Parents(d.path) {
			base.Adopted[dir] = true
		}
	}
	return w.saveBaseline(base)
}
