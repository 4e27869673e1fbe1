package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// RemoveLane removes a lane with its worktree, branch, HOME, database and logs. Without
// force it refuses to lose work. A lane that is in use is never removed.
//
// It first keeps the lane's work under a ref, and returns what it kept even if a
// later step fails. That is nil if it kept nothing and left nothing out.
func (r *Runner) RemoveLane(ctx context.Context, id string, force bool) (*Kept, error) {
	r.store.ReleaseReserve()
	h, err := r.holdToRemove(ctx, id, force)
	if err != nil {
		return nil, err
	}
	defer h.release()
	if h.lane == nil {
		return nil, nil // removed meanwhile
	}
	if !force && !h.asRecorded(ctx) {
		if err := h.checkUnneeded(ctx); err != nil {
			return nil, err
		}
		if err := h.checkSaved(ctx); err != nil {
			return nil, err
		}
	}

	kept, err := h.keep(ctx, force)
	switch {
	case ctx.Err() != nil:
		return kept, context.Cause(ctx)
	case err != nil && !force:
		return nil, fault.Host("cannot keep a copy of the work of lane %s: %w", id, err).Hint("to remove it all the same: laneward rm --force %s", id)
	case err != nil:
		h.warn("no copy of its work could be kept: %v", err)
	}
	repository := h.lane.Repository
	err = h.destroy(ctx)
	if force && kept != nil {
		_ = r.noteKeeper(repository) // a full disk may have refused it before
	}
	return kept, err
}

// holdToRemove takes the lane. With force it takes one that cannot be recovered
// too, as when its records are damaged or the disk is full.
func (r *Runner) holdToRemove(ctx context.Context, id string, force bool) (*hold, error) {
	h, err := r.hold(ctx, id)
	if err == nil || !force || errors.Is(err, ErrBusy) || errors.Is(err, ErrNotFound) || ctx.Err() != nil {
		return h, err
	}
	h, err = r.lockID(ctx, id, lockPatience)
	if err == nil && h.lane != nil {
		h.lane.Recovered = true // so that destroy looks for its containers
	}
	return h, err
}

func (h *hold) checkSaved(ctx context.Context) error {
	unsaved, err := h.tree.Unsaved(ctx)
	if err != nil {
		return fault.Input("cannot tell whether lane %s holds unsaved work: %w", h.id, err).Hint("laneward rm --force %s", h.id)
	}
	if len(unsaved) > 0 {
		return fault.Input("removing lane %s would lose work: %s", h.id, plain.Line(strings.Join(unsaved, "; "))).
			Hint("take it with laneward apply %s or merge %s; to remove it all the same: laneward rm --force %[1]s", h.id, h.lane.Branch())
	}
	return nil
}

// dropAllButWork deletes what a forced removal has no use for, such as the lane's
// HOME, so that a full disk has room for keeping the work. destroy reports what stays.
func (h *hold) dropAllButWork(ctx context.Context) {
	_ = removeLogs(h.lane)
	h.tree.EmptyGitDir()
	if h.removeDatabases(ctx) == nil { // a server that may be running keeps its directory
		_ = h.removeBesideWorktree()
	}
}

// removeBesideWorktree empties the lane's directory of all that Worktree.Remove does not delete.
func (h *hold) removeBesideWorktree() (failures error) {
	for _, dir := range besideWorktree(h.tree) {
		failures = errors.Join(failures, h.removeAll(dir))
	}
	return failures
}

// checkUnneeded refuses a lane that another is still to start from.
func (h *hold) checkUnneeded(ctx context.Context) error {
	pending, err := h.store.In(ctx, lane.Pending)
	for _, l := range pending {
		if !l.Stacked && slices.Contains(l.Spec.After, h.lane.ID) {
			return fault.Input("lane %s comes after %s, and has not started", l.ID, h.lane.ID).Hint("remove that first, or: laneward rm --force %s", h.lane.ID)
		}
	}
	return err
}

// destroy can be repeated after a failure or a kill at any step, because the
// lane's record goes last. What frees the disk comes before what needs room on it.
func (h *hold) destroy(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := h.removeDatabases(ctx); err != nil {
		return err // a server that may be running keeps its directory
	}
	if h.lane.Recovered {
		_ = h.removeContainers(ctx) // as in settle; gc takes what this misses
	}
	if err := removeLogs(h.lane); err != nil {
		return err
	}
	if err := h.removeDirectory(ctx); err != nil {
		return err
	}
	if h.lane.Pin != nil { // its repository was its own, and another bundle's may take that path
		if err := h.removeAll(h.dirs.Cache(h.lane.Repository)); err != nil {
			return err
		}
	}
	if err := h.store.Delete(ctx, h.lane.ID); err != nil {
		return err
	}
	h.lane, h.tree = nil, nil
	return nil
}

func (h *hold) removeDirectory(ctx context.Context) error {
	_ = h.removeBesideWorktree() // what stays is tried again, and reported, at the end
	if !h.lane.Partial {
		if err := h.tree.ClaimBranch(); err != nil {
			return err
		}
	}
	// Files that Remove could not delete may belong to a container's root, which removeAll copes with.
	if err := h.tree.Remove(ctx); errors.Is(err, worktree.ErrBranchStays) {
		return err
	}
	return h.removeAll(h.lane.Dir)
}

func removeLogs(l *lane.Lane) (failures error) {
	logs := []string{logPath(l, outputLog), logPath(l, guardLog), logPath(l, netLog)}
	// There may be more than are on record, after a crash.
	for n := 1; n <= l.Begun || fileio.Exists(attemptLog(l, n)); n++ {
		logs = append(logs, attemptLog(l, n))
	}
	for _, log := range logs {
		if err := os.Remove(log); !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (r *Runner) removeAll(dir string) error {
	if dirtree.RemoveAll(dir) == nil {
		return nil
	}
	e, err := r.engine()
	if err != nil {
		return err
	}
	return sandbox.RemoveAll(e, dir)
}
