package main

import (
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/laneward/laneward/internal/home"
)

// diskUsed returns the bytes of disk that Laneward's state and a repository take. A file with several names counts once.
func (r *rig) diskUsed(repo string) (bytes int64) {
	state := r.path("state")
	counted := map[[2]uint64]bool{}
	count := func(path string, _ fs.DirEntry, _ error) error {
		// All that cannot be read is an overlay's work directory, which is empty.
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) != nil {
			return nil //nolint:nilerr // the file has gone, and takes no space
		}
		if file := [2]uint64{stat.Dev, stat.Ino}; !counted[file] {
			counted[file] = true
			bytes += stat.Blocks * 512
		}
		return nil
	}
	for _, dir := range []string{state, home.At(state).Data, repo} {
		_ = filepath.WalkDir(dir, count) // count never fails
	}
	return bytes
}
