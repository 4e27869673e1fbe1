package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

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

// CheckedOutSubmodules returns the submodules that have files in the checkout now, nested
// ones too, whatever commits they are at.
func (r *Repo) CheckedOutSubmodules(ctx context.Context) (all []*Repo, err error) {
	records, err := r.checkoutGit().List(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		if !strings.HasPrefix(record, git.ModeSubmodule) {
			continue
		}
		_, name, _ := strings.Cut(record, "\t")
		clone, ok := submodule.Clone{Root: r.Root}.CheckedOut(ctx, name)
		if !ok {
			continue
		}
		nested, err := repoOf(clone).CheckedOutSubmodules(ctx)
		if err != nil {
			return nil, err
		}
		all = append(append(all, repoOf(clone)), nested...)
	}
	return all, nil
}

// repoOf returns the person's clone of a submodule as a Repo. Its Root is "" if the clone is not checked out.
func repoOf(clone submodule.Clone) *Repo { return &Repo{Root: clone.Root, CommonDir: clone.CommonDir} }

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
