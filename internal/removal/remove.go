// Package removal takes lanes, and what they leave behind, off the host without
// losing work. Remover.Remove is `rm`, Remover.Usage is `du` and Remover.GC is `gc`. MakeRoom and
// Salvage work from a lane's files alone, for when the store cannot be opened.
package removal

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/drafts"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
)

// Remover removes one person's lanes.
type Remover struct {
	Dirs       home.Dirs
	Store      *store.Store
	Containers *container.Host
	Services   *services.Host
	Progress   progress.Reporter
}

// Remove removes a lane with its worktree, branch, HOME, databases and logs. Without force it refuses to lose work,
// which includes what the person has written to the lane in the dashboard and not sent.
//
// It first keeps the lane's work under a git ref, and returns what it kept even
// if a later step fails. That is nil if it kept nothing and left nothing out.
func (r *Remover) Remove(ctx context.Context, locked *store.Locked, force bool) (*Kept, error) {
	id, subject := locked.ID, locked.Lane.Subject()
	if !force {
		if err := r.checkRemovable(ctx, locked); err != nil {
			return nil, err
		}
	}
	unsent, _ := drafts.Unsent(locked.Lane) // only force gets this far with drafts that cannot be read
	kept, err := r.keep(ctx, locked, force)
	switch {
	case ctx.Err() != nil:
		return kept, context.Cause(ctx)
	case err != nil && !force:
		return nil, fault.Host("cannot keep a copy of the work of lane %s: %w", id, err).Hint("to remove it all the same: laneward rm --force %s", id)
	case err != nil:
		r.Progress.For(id).Warn("no copy of its work could be kept: %v", err)
	}
	err = r.Destroy(ctx, locked)
	if force && kept != nil {
		_ = noteKeptIn(r.Dirs, subject.Repository) // a full disk may have refused this before
	}
	if len(unsent) > 0 {
		if kept == nil {
			kept = newKept(subject, new(worktree.Kept))
		}
		kept.Drafts = unsent
	}
	return kept, err
}

// keep puts the lane's work under a ref. With force it keeps what it can get.
func (r *Remover) keep(ctx context.Context, locked *store.Locked, force bool) (*Kept, error) {
	l := locked.Lane
	if l.Pin != nil || l.Partial {
		return nil, nil // its repository is removed with it, or it never held any work
	}
	w := work{dirs: r.Dirs, subject: l.Subject(), tree: locked.Tree, databasePassword: services.Login(l).Password}
	options := w.keepOptions(ctx)
	if l.Verdict != nil {
		options.JudgedTree = l.Verdict.Tree
	}
	if force {
		options.Salvage = true
		options.MakeRoom = func() { r.dropAllButWork(ctx, locked) }
	}
	return w.keep(ctx, options, r.Progress.For(l.ID))
}

// dropAllButWork deletes what a forced removal has no use for, such as the lane's
// HOME, so that a full disk has room for keeping the work. Destroy reports what stays.
func (r *Remover) dropAllButWork(ctx context.Context, locked *store.Locked) {
	_ = logs.Of(locked.Lane).Remove(locked.Lane.Begun)
	locked.Tree.EmptyGitDir()
	if r.Services.Remove(ctx, locked.Lane) == nil { // a server that may be running keeps its directory
		r.removeBesideWorktree(locked.Tree)
	}
}

// Destroy removes a lane and keeps nothing. It can be repeated after a failure
// or a kill at any step, because the lane's record goes last. The steps that free
// the disk come before those that need room on it.
func (r *Remover) Destroy(ctx context.Context, locked *store.Locked) error {
	ctx = context.WithoutCancel(ctx)
	l := locked.Lane
	if err := r.Services.Remove(ctx, l); err != nil {
		return err // a server that may be running keeps its directory
	}
	if l.Recovered {
		_ = r.Containers.RemoveContainers(ctx, l.ID) // gc takes what this misses
	}
	if err := logs.Of(l).Remove(l.Begun); err != nil {
		return err
	}
	if err := r.removeDirectory(ctx, locked); err != nil {
		return err
	}
	if l.Pin != nil { // its repository was its own, and another bundle's may get the same path
		if err := r.Containers.RemoveAll(r.Dirs.Cache(l.Repository)); err != nil {
			return err
		}
	}
	if images, err := r.Containers.Images(l.ID); err == nil { // without an engine it has claimed none
		images.Unclaim()
	}
	return locked.Delete()
}

func (r *Remover) removeDirectory(ctx context.Context, locked *store.Locked) error {
	r.removeBesideWorktree(locked.Tree)
	if !locked.Lane.Partial {
		if err := locked.Tree.ClaimBranch(); err != nil {
			return err
		}
	}
	// Files that Remove cannot delete may belong to a container's root. RemoveAll copes with those.
	if err := locked.Tree.Remove(ctx); errors.Is(err, worktree.ErrBranchNotDeleted) {
		return err
	}
	return r.Containers.RemoveAll(locked.Lane.Dir)
}

// removeBesideWorktree deletes what it can. The last step of removeDirectory reports what stays.
func (r *Remover) removeBesideWorktree(tree *worktree.Worktree) {
	for _, dir := range besideWorktree(tree) {
		_ = r.Containers.RemoveAll(dir)
	}
}

// besideWorktree lists what a lane's directory holds that is not its work, such as its HOME.
func besideWorktree(tree *worktree.Worktree) (dirs []string) {
	entries, _ := os.ReadDir(tree.Dir) // it may be gone
	for _, entry := range entries {
		if dir := filepath.Join(tree.Dir, entry.Name()); !tree.OwnsDir(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
