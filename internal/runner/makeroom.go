package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// MakeRoom comes before a forced removal, for a disk that has filled again after
// the store gave up its reserve. SQLite cannot even be read then, so it deletes
// files of those lanes, the least valuable first, until the store opens. It
// returns what it kept of the lanes whose worktrees had to go.
func MakeRoom(ctx context.Context, dirs home.Dirs, ids []string, progress Progress) (allKept []*Kept) {
	r := &Runner{dirs: dirs, progress: progress} // with no store
	var holds []*hold
	for _, id := range ids {
		if lane.CheckID(id) != nil || !r.storeIsStuck(ctx) {
			continue
		}
		h := &hold{Runner: r, id: id, lock: r.lockOf(id), warn: say(progress.Warn, id)}
		if free, _ := h.lock.TryLock(); !free {
			continue
		}
		defer h.release()
		h.lane, h.tree, _ = r.laneFromFiles(id) // without its repository, its files can still be deleted
		// What cannot be deleted is left for RemoveLane to report.
		for _, dir := range besideWorktree(h.tree) {
			_ = dirtree.RemoveAll(dir)
		}
		_ = removeLogs(h.lane)
		h.tree.EmptyGitDir()
		holds = append(holds, h)
	}

	for _, h := range holds {
		if h.tree.Repo == nil || !r.storeIsStuck(ctx) {
			continue
		}
		if dropped := h.tree.DropBulk(ctx); len(dropped) > 0 {
			h.warn("the disk is full, so these large files and caches were deleted first: %s", plain.Some(dropped))
		}
	}
	for _, h := range holds {
		if !r.storeIsStuck(ctx) {
			break
		}
		if kept := h.giveUpWorktree(ctx); kept != nil {
			allKept = append(allKept, kept)
		}
	}
	return allKept
}

// giveUpWorktree is MakeRoom's last resort. It keeps the work if the repository's
// disk has room for it, and then deletes the worktree.
func (h *hold) giveUpWorktree(ctx context.Context) (kept *Kept) {
	if !isThere(h.tree.Dir) {
		return nil
	}
	if h.tree.Repo == nil {
		h.warn("the disk is full, and its files do not name their repository, so they were deleted with no copy kept")
		_ = dirtree.RemoveAll(h.tree.Dir)
		return nil
	}
	kept, err := h.keep(ctx, true)
	if ctx.Err() != nil {
		return kept
	}
	if err != nil || kept == nil || kept.Ref == "" {
		// With its other files, RemoveLane can still keep the change that was last judged.
		_ = h.tree.DropWorktree()
		if err != nil {
			h.warn("the disk is full, so its worktree was deleted, though no copy of it could be kept: %v", err)
		}
		if !h.storeIsStuck(ctx) {
			return kept
		}
	}
	_ = h.tree.Remove(ctx) // RemoveLane tries again, and reports a failure
	_ = h.noteKeeper(h.lane.Repository)
	h.warn("the disk is full, so all its files had to be deleted before the state database would open")
	return kept
}

// storeIsStuck reports whether the store cannot be opened for want of room that the lanes' files take.
func (r *Runner) storeIsStuck(ctx context.Context) bool {
	if !isFull(r.dirs.Database()) || !isFull(r.dirs.Lanes()) {
		return false
	}
	s, err := store.Open(ctx, r.dirs.Database())
	if err == nil {
		s.Close()
	}
	return err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrDamaged)
}

func isFull(path string) bool {
	const scraps = 256 << 10
	var disk unix.Statfs_t
	if unix.Statfs(path, &disk) != nil || disk.Blocks == 0 {
		return false
	}
	return disk.Bavail*uint64(disk.Bsize) < scraps || disk.Files > 0 && disk.Ffree == 0
}

// besideWorktree lists what a lane's directory holds that is not its work, such as its HOME.
func besideWorktree(tree *worktree.Worktree) (dirs []string) {
	entries, _ := os.ReadDir(tree.Dir) // it may be gone
	for _, entry := range entries {
		if dir := filepath.Join(tree.Dir, entry.Name()); !tree.Owns(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
