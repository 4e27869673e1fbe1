package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/dirtree"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree"
)

// MakeRoom is the last resort of a forced removal, for a disk that has filled
// again after the store gave up its reserve. SQLite cannot even be read then, so
// it deletes files of those lanes, the least valuable first, until the store opens.
// Their judged changes stay, for RemoveLane to keep.
func MakeRoom(ctx context.Context, dirs home.Dirs, ids []string) {
	stuck := func() bool {
		if !isFull(dirs.Database()) || !isFull(dirs.Lanes()) {
			return false
		}
		s, err := store.Open(ctx, dirs.Database())
		if err == nil {
			s.Close()
		}
		return err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrDamaged)
	}
	for _, id := range ids {
		if lane.CheckID(id) != nil || !stuck() {
			continue
		}
		lock := flock.New(filepath.Join(dirs.Locks(), id))
		if free, _ := lock.TryLock(); !free {
			continue
		}
		tree := &worktree.Worktree{Dir: filepath.Join(dirs.Lanes(), id)}
		for _, dir := range append(besideWorktree(tree), tree.Path()) {
			if stuck() {
				_ = dirtree.RemoveAll(dir) // Open reports the full disk if this did not help
			}
		}
		lock.Close()
	}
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
