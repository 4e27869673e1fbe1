package gitrepo

import (
	"context"
	"slices"
	"strings"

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
	records, err := r.CheckoutGit().List(ctx, "ls-files", "--stage", "-z")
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
		nested, err := OfClone(clone).CheckedOutSubmodules(ctx)
		if err != nil {
			return nil, err
		}
		all = append(append(all, OfClone(clone)), nested...)
	}
	return all, nil
}

// OfClone returns the person's clone of a submodule as a Repo. Its Root is "" if the clone is not checked out.
func OfClone(clone submodule.Clone) *Repo { return &Repo{Root: clone.Root, CommonDir: clone.CommonDir} }
