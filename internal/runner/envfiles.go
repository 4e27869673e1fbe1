package runner

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A listing names the files that a lane is made from.
type listing struct {
	base []git.Entry
	// Of the checkout; its Untracked are the .env files.
	worktree.Status
}

// startListing asks git in the background. The caller must wait for the answer.
func startListing(ctx context.Context, repo *worktree.Repo, base string) (wait func() (listing, error)) {
	var (
		found listing
		git   errgroup.Group
	)
	git.Go(func() (err error) { found.base, err = repo.Files(ctx, base); return err })
	git.Go(func() (err error) { found.Status, err = repo.Status(ctx, secrets.IsEnvFile); return err })
	return func() (listing, error) {
		err := git.Wait()
		return found, err
	}
}

// maskEnvFiles returns the lane's copies of the repository's .env files, by
// path, and how many values they hide.
func (h *hold) maskEnvFiles(ctx context.Context, repo *worktree.Repo, from listing, masker secrets.Masker) (map[string][]byte, int, error) {
	files, count := map[string][]byte{}, 0

	for _, entry := range from.base {
		name := path.Base(entry.Path)
		if !secrets.IsEnvFile(name) || secrets.IsTemplate(name) || !strings.HasPrefix(entry.Mode, "100") || entry.Size > secrets.MaxEnvFile {
			continue
		}
		data, err := repo.Blob(ctx, entry.OID)
		if err != nil {
			return nil, 0, err
		}
		switch masked, err := masker.Mask(entry.Path, data); {
		case err != nil:
			h.warn("%v; it is committed, so the lane gets it as it is", err)
		case len(masked.Names) > 0:
			h.warn("%s is committed: the lane's copy is masked, but it can read the values in git history", entry.Path)
			files[entry.Path], count = masked.Data, count+len(masked.Names)
		}
	}

	for _, name := range from.Untracked {
		if slices.ContainsFunc(from.base, func(e git.Entry) bool { return e.Path == name }) {
			continue
		}
		masked, err := maskFile(masker, repo.Root, name)
		switch {
		case err == nil:
			files[name], count = masked.Data, count+len(masked.Names)
		case path.Base(name) == ".env" || path.Base(name) == ".env.local":
			return nil, 0, err
		default: // .env.gpg, an editor's .env.swp
			h.warn("%v; the lane does not get that file", err)
		}
	}
	return files, count, nil
}

// replacer gives the values that work in the lane: a bound secret's placeholder, and its database.
func (p *plan) replacer(l *lane.Lane) func(name, value string) (string, bool) {
	return func(name, value string) (string, bool) {
		for _, s := range p.swaps {
			if s.Name == name {
				return s.Placeholder, true
			}
		}
		if !p.hasDatabase {
			return "", false
		}
		return loginOf(l).Rewrite(name, value)
	}
}

func maskFile(masker secrets.Masker, root, name string) (secrets.Masked, error) {
	data, err := secrets.ReadEnvFile(filepath.Join(root, name))
	if err != nil {
		return secrets.Masked{}, err
	}
	return masker.Mask(name, data)
}
