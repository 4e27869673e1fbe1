package store

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/fault"
)

const (
	// reserveSize is room for SQLite's two side files, some transactions and git's lock files.
	reserveSize = 1 << 20
	// lastReserveSize is room for the transaction that deletes a lane's record, which writes to every index.
	lastReserveSize = 128 << 10
	// minFreeSpace is the least that a transaction can count on. With less, a failure of SQLite is put down to a full disk.
	minFreeSpace = 64 << 10
)

// A reserve is the path of a file that only takes up space on the database's disk.
// SQLite needs a little free space even to read. On a full disk the reserve is
// deleted, so that the commands which free space, rm and gc, still work.
type reserve string

// reserveOf returns the reserve for the database at path. If path is a symbolic
// link, the reserve goes beside its target, which may be on another disk.
func reserveOf(path string) reserve {
	const suffix = ".reserve"
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return reserve(target + suffix)
	}
	if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		return reserve(target + suffix) // the link leads to a database that has yet to be made
	}
	return reserve(path + suffix)
}

// hasRoom reports whether the disk has that many bytes and an inode free. A file system that gives no figures counts as having room.
func (r reserve) hasRoom(bytes uint64) bool {
	var disk unix.Statfs_t
	err := unix.Statfs(filepath.Dir(string(r)), &disk)
	if err != nil || disk.Blocks == 0 {
		return true
	}
	hasInodes := disk.Files == 0 || disk.Ffree > 0
	return hasInodes && disk.Bavail*uint64(disk.Bsize) >= bytes
}

// ensure makes the reserve if it is missing. It returns false only if the disk is too full for that.
func (r reserve) ensure() bool {
	if _, err := os.Lstat(string(r)); err == nil {
		allocate(r.last(), lastReserveSize)
		return true
	}
	if !r.hasRoom(2 * reserveSize) {
		return false
	}
	allocate(r.last(), lastReserveSize)
	allocate(string(r), reserveSize)
	return true
}

// last is a second, small reserve. Any command may spend the first, and the disk may fill again. Only Store.Delete spends this one.
func (r reserve) last() string { return string(r) + "-last" }

// allocate makes a file that takes up size bytes, unless there is one.
func allocate(path string, size int) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return // another process has made it, or the database will report the trouble
	}
	defer f.Close()
	err = unix.Fallocate(int(f.Fd()), 0, 0, int64(size))
	if errors.Is(err, unix.EOPNOTSUPP) {
		_, err = f.Write(make([]byte, size))
	}
	if err != nil {
		_ = os.Remove(path) // so that the next command tries again
	}
}

// releaseIfFull deletes the reserve if the disk is full, and reports whether it did.
func (r reserve) releaseIfFull() bool {
	if r.hasRoom(reserveSize / 4) {
		return false
	}
	return os.Remove(string(r)) == nil
}

// ReleaseReserve makes room on a full disk for a command that is about to free
// more. It does nothing unless the disk is full.
func (s *Store) ReleaseReserve() { s.reserve.releaseIfFull() }

// CheckRoom returns an error if the reserve has been deleted and the disk is still too
// full to make it again. The space that it freed is for removing lanes, not for making one.
func (s *Store) CheckRoom() error {
	if s.reserve.ensure() {
		return nil
	}
	return fault.Host("the disk that holds %s is full", s.path).Hint(fullHint)
}

const fullHint = "free some space, as laneward rm and laneward gc do; what was stored is intact"
