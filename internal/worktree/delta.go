package worktree

import (
	"context"
	"fmt"

	"github.com/laneward/laneward/internal/worktree/git"
)

// deltasTo returns how tree differs from the base.
func (w *Worktree) deltasTo(ctx context.Context, tree string) ([]git.Delta, error) {
	if tree == w.Base {
		return nil, nil
	}
	from, err := w.baseOf(ctx, tree)
	if err != nil {
		return nil, err
	}
	return w.deltasOf(ctx, from, tree)
}

// deltasOf returns how two trees or commits differ, as git has them.
func (w *Worktree) deltasOf(ctx context.Context, from, to string) ([]git.Delta, error) {
	records, err := w.diffTrees(ctx, from, to)
	deltas, _ := git.ParseDeltas(records)
	return deltas, err
}

// diffTrees returns the records of `git diff-tree --raw` from a tree or commit to tree.
func (w *Worktree) diffTrees(ctx context.Context, from, tree string) ([]string, error) {
	if !git.IsOID(tree) {
		return nil, fmt.Errorf("%q is not the id of a tree", tree)
	}
	return w.hostGit().List(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, tree, "--")
}

// changedVersions returns what tree has at each path where it differs from the
// base.
func (w *Worktree) changedVersions(ctx context.Context, tree string) (map[string]git.Version, error) {
	deltas, err := w.deltasTo(ctx, tree)
	return git.VersionsAfter(deltas), err
}

// ChangedPaths lists the paths at which two trees differ.
func (w *Worktree) ChangedPaths(ctx context.Context, a, b string) (paths []string, err error) {
	if a == w.Base {
		if a, err = w.baseOf(ctx, b); err != nil {
			return nil, err
		}
	}
	return w.hostGit().List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", a, b, "--")
}
