// Package disk keeps a lane from filling the disk. Make a Watch for the lane, call
// Check before each container, and run each command under During.
//
// A Watch enforces two bounds: the limit on the lane's own files, and the floor, which
// is the free space that must remain on the file system. Asking for the free space is
// cheap, but walking a lane's files is not. So a Watch asks often, and walks only when
// free space has fallen enough for the lane to have reached its limit.
package disk

import (
	"fmt"
	"io/fs"
	"math"

	"golang.org/x/sys/unix"
)

// The floor is a twentieth of the file system, but no more than these.
const (
	maxFloorBytes  = 1 << 30
	maxFloorInodes = 10_000
)

// space is an amount of the two things that a file system can run out of.
type space struct{ bytes, inodes int64 }

// freeSpace returns what an ordinary account may still use on dir's file system, and
// that file system's floor. If the file system does not count blocks or inodes, they
// are treated as unlimited.
func freeSpace(dir string) (free, floor space, err error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return space{}, space{}, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	const unlimited = math.MaxInt64 / 2
	free = space{bytes: unlimited, inodes: unlimited}
	if blockSize := uint64(stat.Bsize); stat.Blocks > 0 {
		free.bytes = int64(min(stat.Bavail*blockSize, unlimited))
		floor.bytes = int64(min(stat.Blocks*blockSize/20, maxFloorBytes))
	}
	if stat.Files > 0 {
		free.inodes = int64(min(stat.Ffree, unlimited))
		floor.inodes = int64(min(stat.Files/20, maxFloorInodes))
	}
	return free, floor, nil
}

// FloorError says that a disk has less free space, or fewer free inodes, than lanes
// must leave.
type FloorError struct {
	Dir         string
	free, floor space
}

func (e *FloorError) Error() string {
	if e.free.bytes < e.floor.bytes {
		return fmt.Sprintf("the disk that holds %s is full, or nearly: %s is free, and a lane needs %s", e.Dir, FormatSize(e.free.bytes), FormatSize(e.floor.bytes))
	}
	return fmt.Sprintf("the disk that holds %s is full, or nearly: it has room for %d more files, and a lane needs %d", e.Dir, e.free.inodes, e.floor.inodes)
}

// LimitError says that a lane's files exceed limits.disk.
type LimitError struct{ Used, Limit int64 }

func (e *LimitError) Error() string {
	return fmt.Sprintf("the lane takes %s of disk, and limits.disk is %s", FormatSize(e.Used), FormatSize(e.Limit))
}

// FormatSize formats a number of bytes for a message.
func FormatSize(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}
