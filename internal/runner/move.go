package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/worktree"
)

// isThere is false only for a path that is known not to exist.
func isThere(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// findMoved gives the repository that holds dir the lanes that it had before it
// was moved there, and clears up after those that were removed meanwhile.
// It runs before every command, so it starts no program unless it has found one.
func (r *Runner) findMoved(ctx context.Context, dir string) {
	commonDir := worktree.CommonDirNear(dir)
	if commonDir == "" {
		return
	}
	registered := worktree.RegisteredLanes(commonDir, r.dirs.Lanes())
	for _, id := range registered {
		r.clearLeftovers(ctx, id, commonDir)
	}
	elsewhere, _ := r.store.LanesOutside(ctx, commonDir) // the command itself reports a store that cannot be read
	if len(elsewhere) == 0 {
		return
	}
	slices.Sort(elsewhere)
	for _, id := range registered {
		if _, found := slices.BinarySearch(elsewhere, id); !found {
			continue
		}
		// A lane that is in use is left for a later command.
		if err := r.followRepository(ctx, id, dir, commonDir); err != nil && !errors.Is(err, ErrBusy) {
			say(r.progress.Warn, id)("its repository seems to have moved here, but the lane could not follow: %v", err)
		}
	}
}

// followRepository makes a lane one of the repository that holds dir, if that is its own in a new place.
func (r *Runner) followRepository(ctx context.Context, id, dir, commonDir string) error {
	l, err := r.store.Get(ctx, id)
	if err != nil || l.Pin != nil || !r.worktree(l).HasMovedTo(ctx, commonDir) {
		return err
	}
	repo, err := r.Repo(ctx, dir)
	if err != nil || repo.CommonDir != commonDir {
		return err
	}
	h, err := r.lockID(ctx, id, 0)
	if err != nil {
		return err
	}
	defer h.release()
	if h.lane == nil || h.lane.Repository != l.Repository {
		return nil // another command was first
	}

	moved := *h.lane
	moved.Repository = commonDir
	var sameCheckout bool
	moved.Checkout, sameCheckout = checkoutAfterMove(ctx, h.lane, repo)
	if err := r.worktree(&moved).Relink(h.lane.Repository); err != nil {
		return err
	}
	// This fails for every lane but the first. A cache that stays behind is made again.
	_ = os.Rename(r.dirs.Cache(h.lane.Repository), r.dirs.Cache(commonDir))
	if err := os.MkdirAll(r.dirs.Cache(commonDir), 0o755); err != nil {
		return err
	}
	h.warn("found its repository, which has moved from %s to %s", filepath.Dir(h.lane.Repository), filepath.Dir(commonDir))
	return h.recordMove(ctx, &moved, sameCheckout)
}

// checkoutAfterMove returns where l's checkout is, now that its repository is
// repo. If that checkout cannot be found it returns another, and false.
func checkoutAfterMove(ctx context.Context, l *lane.Lane, repo *worktree.Repo) (checkout string, same bool) {
	formerMain, main := filepath.Dir(l.Repository), repo.MainCheckout(ctx)
	switch {
	case main != "" && mounts.Within(l.Checkout, formerMain):
		inside, _ := filepath.Rel(formerMain, l.Checkout) // both are absolute
		if checkout := filepath.Join(main, inside); isThere(checkout) {
			return checkout, true
		}
	case isThere(l.Checkout):
		return l.Checkout, true // a linked worktree that has stayed where it was
	}
	if main != "" {
		return main, false
	}
	return repo.Root, false
}

// checkoutIsGone reports whether l came from a linked worktree that has been removed since.
func checkoutIsGone(l *lane.Lane) bool {
	return l.Pin == nil && !isThere(l.Checkout) && isThere(l.Repository)
}

// leaveCheckout makes the lane go on from the main checkout, or for a bare
// repository, from the checkout that this command was run in.
func (h *hold) leaveCheckout(ctx context.Context) error {
	moved := *h.lane
	moved.Checkout = h.tree.Repo.MainCheckout(ctx)
	if moved.Checkout == "" {
		here, err := h.Repo(ctx, ".")
		if err != nil || here.CommonDir != moved.Repository {
			return nil //nolint:nilerr // whatever needs the checkout says that it is gone
		}
		moved.Checkout = here.Root
	}
	h.warn("its checkout %s is gone, so it goes on from %s", h.lane.Checkout, moved.Checkout)
	return h.recordMove(ctx, &moved, false)
}

// recordMove stores the held lane with its new paths, and carries over what is
// kept by the path of its checkout. The person's settings and trust go along
// only if it is the same checkout, since another's are not the lane's to change.
func (h *hold) recordMove(ctx context.Context, moved *lane.Lane, sameCheckout bool) error {
	former, source := h.lane.Checkout, h.Settings(moved.Checkout)
	if former == moved.Checkout {
		h.lane, h.tree = moved, h.worktree(moved)
		return h.store.Put(ctx, moved)
	}
	if sameCheckout && !isThere(former) {
		movedSection, err := source.MoveFrom(former)
		if err != nil {
			h.warn("could not carry your settings for %s over: %v", former, err)
		} else if movedSection {
			h.warn("your settings for %s in %s now name %s", former, source.UserFile, moved.Checkout)
		}
	}
	if leftBehind, differs := source.CompareWith(former); differs && (leftBehind || !sameCheckout) {
		change := fmt.Sprintf("it now takes your settings for %s, and those for %s were different; compare the two in %s", moved.Checkout, former, source.UserFile)
		h.warn("%s", change)
		if moved.Status == lane.Pending {
			// Not unattended, before the person has seen that.
			moved.Paused, moved.Trouble = true, change
		}
	}

	changes, err := h.store.PolicyChanges(ctx, h.lane)
	if err != nil {
		return err
	}
	if err := h.store.PutMoved(ctx, moved, ownChanges(moved, changes)); err != nil {
		return err
	}
	h.lane, h.tree = moved, h.worktree(moved)
	return nil
}

// ownChanges restates the changes of policy that bore on l as changes to l alone.
// What was allowed more widely is in the person's settings, and is left out.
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
