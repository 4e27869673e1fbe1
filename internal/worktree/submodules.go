package worktree

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// MissingSubmodules lists the submodules of commit, nested ones too, that a lane would
// not get, because the checkout has not initialised them or lacks their pinned commit.
// Each prints as a sentence that ends with the command that mends it.
func (r *Repo) MissingSubmodules(ctx context.Context, commit string) ([]submodule.Missing, error) {
	entries, err := r.Files(ctx, commit)
	if err != nil {
		return nil, err
	}
	located, err := r.Submodules(ctx, entries)
	return located.Missing, err
}

// Submodules finds the submodules among entries, which Files has listed, in the
// person's own clones.
func (r *Repo) Submodules(ctx context.Context, entries []git.Entry) (submodule.Located, error) {
	if !slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Mode == git.ModeSubmodule }) {
		return submodule.Located{}, nil
	}
	checkout, ok := submodule.At(ctx, r.Root)
	if !ok { // a linked checkout that has been deleted
		checkout = submodule.Clone{GitDir: r.CommonDir, CommonDir: r.CommonDir}
	}
	located, err := submodule.Locate(ctx, checkout, entries)
	if err != nil {
		return submodule.Located{}, err
	}
	return located, context.Cause(ctx)
}
