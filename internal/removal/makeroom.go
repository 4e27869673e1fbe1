package removal

import (
	"context"
	"errors"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
)

// MakeRoom comes before a forced removal, for a disk that has filled again after
// the store gave up its reserve. SQLite cannot even be read then, so it deletes
// files of those lanes, the least valuable first, until the store opens. It
// returns what it kept of the lanes whose worktrees had to go.
func MakeRoom(ctx context.Context, dirs home.Dirs, ids []string, reporter progress.Reporter) (allKept []*Kept) {
	var locked []work
	for _, id := range ids {
		if lane.CheckID(id) != nil || !storeIsStuck(ctx, dirs) {
			continue
		}
		unlock, err := filelock.Try(store.LockPath(dirs, id))
		if err != nil {
			continue
		}
		defer unlock()
		w, _ := workFromFiles(dirs, id) // without its repository, its files can still be deleted
		// What cannot be deleted here is left for Remove to report.
		for _, dir := range besideWorktree(w.tree) {
			_ = dirtree.RemoveAll(dir)
		}
		_ = logs.Paths{Dir: dirs.Logs, Lane: id}.Remove(0)
		w.tree.EmptyGitDir()
		locked = append(locked, w)
	}
	for _, w := range locked {
		if w.tree.Repo == nil || !storeIsStuck(ctx, dirs) {
			continue
		}
		if dropped := w.tree.DeleteBulkyFiles(ctx); len(dropped) > 0 {
			reporter.For(w.subject.Lane).Warn("the disk is full, so these large files and caches were deleted first: %s", plain.Some(dropped))
		}
	}
	for _, w := range locked {
		if !storeIsStuck(ctx, dirs) {
			break
		}
		if kept := giveUpWorktree(ctx, w, reporter.For(w.subject.Lane)); kept != nil {
			allKept = append(allKept, kept)
		}
	}
	return allKept
}

// giveUpWorktree is MakeRoom's last resort. It keeps the work if the repository's
// disk has room for it, and then deletes the worktree.
func giveUpWorktree(ctx context.Context, w work, say progress.Printer) *Kept {
	if !dirtree.MayExist(w.tree.Dir) {
		return nil
	}
	if w.tree.Repo == nil {
		say.Warn("the disk is full, and its files do not name their repository, so they were deleted with no copy kept")
		_ = dirtree.RemoveAll(w.tree.Dir)
		return nil
	}
	options := w.keepOptions(ctx)
	options.Salvage = true
	kept, err := w.keep(ctx, options, say)
	if ctx.Err() != nil {
		return kept
	}
	if err != nil || kept == nil || kept.Ref == "" {
		// From the lane's other files, Remove can still keep the change that was last judged.
		_ = w.tree.DropWorktree()
		if err != nil {
			say.Warn("the disk is full, so its worktree was deleted, though no copy of it could be kept: %v", err)
		}
		if !storeIsStuck(ctx, w.dirs) {
			return kept
		}
	}
	_ = w.tree.Remove(ctx) // Remove tries again, and reports a failure
	_ = noteKeptIn(w.dirs, w.subject.Repository)
	say.Warn("the disk is full, so all its files had to be deleted before the state database would open")
	return kept
}

// storeIsStuck reports whether the store cannot be opened for want of room that the lanes' files take.
func storeIsStuck(ctx context.Context, dirs home.Dirs) bool {
	if !isFull(dirs.Database()) || !isFull(dirs.Lanes()) {
		return false
	}
	s, err := store.Open(ctx, dirs)
	if err == nil {
		s.Close()
	}
	return err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrDamaged)
}

func isFull(path string) bool {
	const tooLittle = 256 << 10
	var disk unix.Statfs_t
	if unix.Statfs(path, &disk) != nil || disk.Blocks == 0 {
		return false
	}
	outOfInodes := disk.Files > 0 && disk.Ffree == 0
	return outOfInodes || disk.Bavail*uint64(disk.Bsize) < tooLittle
}
