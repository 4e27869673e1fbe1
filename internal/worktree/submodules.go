package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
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

// Submodules returns the submodules whose files the lane has. It returns none if the
// baseline cannot be read, which every use of the worktree goes on to report.
func (w *Worktree) Submodules() submodule.Pins {
	if !fileio.Exists(filepath.Join(w.GitDir(), submodulesDir)) {
		return nil // without reading the baseline
	}
	base, err := w.loadBaseline()
	if err != nil {
		return nil
	}
	return base.Submodules
}

// submodulesDir, in a git directory, holds the git directories of its submodules.
const submodulesDir = "modules"
