package gitrepo

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// A Source is a commit together with its submodules, as the person has them. Its
// methods take paths that start at the top of the checkout, and ask whichever
// repository a path lies in.
type Source struct {
	// Files has the files of each submodule that was found in its place. It is sorted by path.
	Files      []git.Entry
	Submodules submodule.Located

	repo *Repo
	pins submodule.Pins
}

// Source returns the Source of a commit that Files has listed as entries.
func (r *Repo) Source(ctx context.Context, entries []git.Entry) (*Source, error) {
	located, err := r.Submodules(ctx, entries)
	if err != nil {
		return nil, err
	}
	byPath := func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) }
	files := slices.SortedFunc(slices.Values(located.Expand(entries)), byPath)
	return &Source{Files: files, Submodules: located, repo: r, pins: located.Pins()}, nil
}

// ReadFiles calls visit with the content of each of the files, as git stores it.
func (s *Source) ReadFiles(ctx context.Context, files []git.Entry, visit func(file git.Entry, content []byte)) error {
	bySubmodule := map[string][]git.Entry{}
	for _, file := range files {
		holder, _ := s.pins.Holding(file.Path)
		bySubmodule[holder.Path] = append(bySubmodule[holder.Path], file)
	}
	for _, found := range s.Submodules.Found {
		if err := objstream.ReadBlobs(ctx, found.Clone.Git(), bySubmodule[found.Path], visit); err != nil {
			return err
		}
	}
	return s.repo.ReadFiles(ctx, bySubmodule[""], visit)
}

// checkoutOf returns the checkout that name lies in, and that checkout's path with a
// trailing slash, or "" for the outermost. It returns nil for a submodule that is not
// checked out.
func (s *Source) checkoutOf(name string) (checkout *Repo, prefix string) {
	holder, inside := s.pins.Holding(name)
	if !inside {
		return s.repo, ""
	}
	clone := s.Submodules.Found[slices.Index(s.pins, holder)].Clone
	if clone.Root == "" {
		return nil, ""
	}
	return OfClone(clone), holder.Path + "/"
}

// IsAtHead reports whether the last commit of the checkout that holds file has that same file.
func (s *Source) IsAtHead(ctx context.Context, file git.Entry) bool {
	checkout, prefix := s.checkoutOf(file.Path)
	if checkout == nil {
		return false
	}
	oid, _ := checkout.CheckoutGit().Lookup(ctx, "HEAD:"+strings.TrimPrefix(file.Path, prefix)) // after an error it is not known to
	return oid == file.OID
}

// IgnoredAt is Repo.IgnoredAt for a glob that may begin with the path of a submodule.
func (s *Source) IgnoredAt(ctx context.Context, glob string) ([]string, error) {
	checkout, prefix := s.checkoutOf(glob)
	if checkout == nil {
		return nil, nil
	}
	names, err := checkout.IgnoredAt(ctx, strings.TrimPrefix(glob, prefix))
	for i, name := range names {
		names[i] = prefix + name
	}
	return names, err
}

// SubmoduleStatus is Repo.Status for all the submodules that are checked out, taken together.
func (s *Source) SubmoduleStatus(ctx context.Context, match func(base string) bool) (all Status, err error) {
	for _, found := range s.Submodules.Found {
		if found.Clone.Root == "" {
			continue
		}
		status, err := OfClone(found.Clone).Status(ctx, match)
		if err != nil {
			return Status{}, err
		}
		all.Dirty = all.Dirty || status.Dirty
		for _, name := range status.Untracked {
			all.Untracked = append(all.Untracked, path.Join(found.Path, name))
		}
	}
	return all, nil
}
