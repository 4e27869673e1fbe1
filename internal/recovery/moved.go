package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// FindMoved gives the repository that holds dir the lanes that it had before it
// was moved there, and clears up after those that were removed meanwhile.
// It runs before every command, so it starts no program unless it has found such a lane.
func (r *Recoverer) FindMoved(ctx context.Context, dir string) {
	repository := worktree.GuessCommonDir(dir)
	if repository == "" {
		return
	}
	registered := worktree.RegisteredLanes(repository, r.Dirs.Lanes())
	for _, id := range registered {
		r.Remover.ClearLeftovers(ctx, id, repository)
	}
	elsewhere, _ := r.Store.LanesOutside(ctx, repository) // the command itself reports a store that cannot be read
	slices.Sort(elsewhere)
	for _, id := range registered {
		if _, found := slices.BinarySearch(elsewhere, id); !found {
			continue
		}
		// A lane that is in use is left for a later command.
		if err := r.followRepository(ctx, id, dir, repository); err != nil && !errors.Is(err, store.ErrBusy) {
			r.Progress.For(id).Warn("its repository seems to have moved here, but the lane could not follow: %v", err)
		}
	}
}

// followRepository moves a lane to the repository that holds dir, if that is the lane's own in a new place.
func (r *Recoverer) followRepository(ctx context.Context, id, dir, repository string) error {
	l, err := r.Store.Get(ctx, id)
	if err != nil || l.Pin != nil || !files.Worktree(r.Dirs, l).HasMovedTo(ctx, repository) {
		return err
	}
	repo, err := files.FindCheckout(ctx, r.Dirs, dir)
	if err != nil || repo.CommonDir != repository {
		return err
	}
	locked, err := r.Store.Lock(ctx, id, 0)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	former := l.Repository
	if locked.Lane == nil || locked.Lane.Repository != former {
		return nil // another command was first
	}
	checkout, sameCheckout := checkoutAfterMove(ctx, locked.Lane, repo)
	moved := *locked.Lane
	moved.Relocate(checkout, repository)
	if err := files.Worktree(r.Dirs, &moved).Relink(former); err != nil {
		return err
	}
	r.Progress.For(id).Warn("found its repository, which has moved from %s to %s", filepath.Dir(former), filepath.Dir(repository))
	return files.JoinCache(ctx, r.Dirs, repository, former, func() error { return r.saveMove(ctx, locked, &moved, sameCheckout) })
}

// checkoutAfterMove returns where l's checkout is, now that its repository is
// repo. If that checkout cannot be found it returns another, and false.
func checkoutAfterMove(ctx context.Context, l *lane.Lane, repo *gitrepo.Repo) (checkout string, same bool) {
	formerMain, main := filepath.Dir(l.Repository), repo.MainCheckout(ctx)
	switch {
	case main != "" && mounts.Within(l.Checkout, formerMain):
		inside, _ := filepath.Rel(formerMain, l.Checkout) // both are absolute
		if checkout := filepath.Join(main, inside); dirtree.MayExist(checkout) {
			return checkout, true
		}
	case dirtree.MayExist(l.Checkout):
		return l.Checkout, true // a linked worktree that has stayed where it was
	}
	return cmp.Or(main, repo.Root), false
}

// checkoutIsGone reports whether l came from a linked worktree that has been removed since.
func checkoutIsGone(l *lane.Lane) bool {
	return l.Pin == nil && !dirtree.MayExist(l.Checkout) && dirtree.MayExist(l.Repository)
}

// leaveCheckout makes the lane go on from the main checkout. A bare repository
// has none, so its lane goes on from the checkout that this command was run in.
func (r *Recoverer) leaveCheckout(ctx context.Context, locked *store.Locked) error {
	l := locked.Lane
	checkout := locked.Tree.Repo.MainCheckout(ctx)
	if checkout == "" {
		here, err := files.FindCheckout(ctx, r.Dirs, ".")
		if err != nil || here.CommonDir != l.Repository {
			return nil //nolint:nilerr // whatever needs the checkout says that it is gone
		}
		checkout = here.Root
	}
	r.Progress.For(l.ID).Warn("its checkout %s is gone, so it goes on from %s", l.Checkout, checkout)
	moved := *l
	moved.Relocate(checkout, l.Repository)
	return r.saveMove(ctx, locked, &moved, false)
}

// saveMove stores the lane with its new paths, and carries over what is kept by
// the path of its checkout. The person's settings and trust go along only if it
// is the same checkout, since another checkout's are not the lane's to change.
func (r *Recoverer) saveMove(ctx context.Context, locked *store.Locked, moved *lane.Lane, sameCheckout bool) error {
	former := locked.Lane.Checkout
	if former == moved.Checkout {
		return locked.SaveRelocated(ctx, moved)
	}
	source, say := config.SourceFor(r.Dirs, moved.Checkout), r.Progress.For(locked.ID)
	if sameCheckout && !dirtree.MayExist(former) {
		movedSection, err := source.MoveFrom(former)
		if err != nil {
			say.Warn("could not carry your settings for %s over: %v", former, err)
		} else if movedSection {
			say.Warn("your settings for %s in %s now name %s", former, source.UserFile, moved.Checkout)
		}
	}
	if leftBehind, differs := source.CompareSections(former); differs && (leftBehind || !sameCheckout) {
		change := fmt.Sprintf("it now takes your settings for %s, and those for %s were different; compare the two in %s", moved.Checkout, former, source.UserFile)
		say.Warn("%s", change)
		moved.PauseFor(change) // so that it does not run unattended before the person has seen that
	}
	changes, err := r.Store.PolicyChanges(ctx, locked.Lane.Subject())
	if err != nil {
		return err
	}
	return locked.SaveInNewCheckout(ctx, moved, ownChanges(moved, changes))
}

// ownChanges restates the changes of policy that bore on l as changes to l alone.
// It leaves out what was allowed more widely, which is in the person's settings.
func ownChanges(l *lane.Lane, changes []lane.PolicyChange) (own []lane.PolicyChange) {
	for i, change := range changes {
		allowedAgain := slices.ContainsFunc(changes[i+1:], func(later lane.PolicyChange) bool {
			return later.Allowed && later.Lane == "" && later.Entry == change.Entry
		})
		if change.Lane == "" && (change.Allowed || allowedAgain) {
			continue
		}
		change.Checkout, change.Lane = l.Checkout, l.ID
		own = append(own, change)
	}
	return own
}
