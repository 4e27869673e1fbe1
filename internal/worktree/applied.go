package worktree

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/taken"
)

// JudgedChange identifies one lane's change, from its base commit to a tree.
type JudgedChange = taken.Change

// OwnChange returns the lane's own change from its base to tree, without the edits to
// masked files, which never leave the lane.
func (w *Worktree) OwnChange(ctx context.Context, tree string) (JudgedChange, error) {
	tree, err := w.withoutPlaceholders(ctx, tree)
	return JudgedChange{Branch: w.Branch, Base: w.Base, Tree: tree}, err
}

// Taken returns the lane as package taken needs it, to look for its change in a checkout.
func (w *Worktree) Taken() taken.Lane {
	return taken.Lane{Repo: w.Repo, Dir: w.Dir, Branch: w.Branch, Base: w.Base, Cache: w.Cache, Files: laneFiles{w}}
}

// laneFiles implements taken.Files.
type laneFiles struct{ w *Worktree }

func (f laneFiles) Git() git.Client { return f.w.hostGit() }

func (f laneFiles) Deltas(ctx context.Context, base, tree string) ([]git.Delta, error) {
	from := *f.w
	from.Base = base
	return from.deltasTo(ctx, tree)
}

func (f laneFiles) OwnDeltas(ctx context.Context, base, tree string) ([]git.Delta, error) {
	baseline, err := f.w.loadBaseline()
	if err != nil {
		return nil, err
	}
	deltas, err := f.Deltas(ctx, base, tree)
	return slices.DeleteFunc(deltas, baseline.touchesPlaceholder), err
}

func (f laneFiles) BaseVersion(name string) (git.Version, error) {
	baseline, err := f.w.loadBaseline()
	if err != nil {
		return git.Version{}, err
	}
	return baseline.version(name), nil
}

func (f laneFiles) CheckoutVersions(ctx context.Context, deltas []git.Delta, in *gitrepo.Repo) (map[string]git.Version, error) {
	return f.w.checkoutVersions(ctx, deltas, in)
}

func (f laneFiles) Match(ctx context.Context, d git.Delta, v git.Version) (taken.Match, error) {
	if v == d.To {
		return taken.Contains, nil
	}
	switch step, err := f.w.merge(ctx, d, v); {
	case err != nil:
		return taken.Lacks, err
	case step.conflict != "":
		return taken.Conflicts, nil
	case step.isNoOp():
		return taken.Contains, nil
	}
	return taken.Lacks, nil
}
