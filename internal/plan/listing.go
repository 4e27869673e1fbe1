package plan

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Listing names the files that a lane is made from.
type Listing struct {
	// Base lists the base commit. Source has the files of its submodules too.
	Base   []git.Entry
	Source *gitrepo.Source
	// Checkout is the state of the person's checkout, with the base's submodules in it.
	// Its Untracked has only the .env files.
	Checkout gitrepo.Status
}

// StartListing asks git in the background. The caller must wait for the answer. cache is the repository's.
func StartListing(ctx context.Context, repo *gitrepo.Repo, base, cache string) (wait func() (Listing, error)) {
	var found Listing
	var inSubmodules gitrepo.Status
	var asking errgroup.Group
	asking.Go(func() (err error) {
		if found.Base, err = repo.FilesUsingCache(ctx, base, cache); err != nil {
			return err
		}
		if found.Source, err = repo.Source(ctx, found.Base); err != nil {
			return err
		}
		inSubmodules, err = found.Source.SubmoduleStatus(ctx, secrets.IsEnvFile)
		return err
	})
	asking.Go(func() (err error) {
		found.Checkout, err = repo.Status(ctx, secrets.IsEnvFile)
		return err
	})
	return func() (Listing, error) {
		err := asking.Wait()
		found.Checkout.Dirty = found.Checkout.Dirty || inSubmodules.Dirty
		found.Checkout.Untracked = slices.Concat(found.Checkout.Untracked, inSubmodules.Untracked)
		return found, err
	}
}
