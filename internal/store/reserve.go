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
	// scraps is too little free space to count on for a transaction.
	scraps = 64 << 10
)

// A reserve is a file that holds space on the database's disk. SQLite cannot
// even be read without a little room, so on a full disk the reserve is given
// up, and the commands that free space still work.
type reserve string

// reserveOf puts the reserve beside the database itself, if path is a link to it.
func reserveOf(path string) reserve {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	} else if target, err := os.Readlink(path); err == nil && filepath.IsAbs(target) {
		path = target // a database that is still to be made
	}
	return reserve(path + ".reserve")
}

// hasRoom reports whether the disk has that many bytes free. One that does not say has room.
func (r reserve) hasRoom(bytes uint64) bool {
	var disk unix.Statfs_t
	if err := unix.Statfs(filepath.Dir(string(r)), &disk); err != nil || disk.Blocks == 0 {
		return true
	}
	hasInodes := disk.Files == 0 || disk.Ffree > 0
	return hasInodes && disk.Bavail*uint64(disk.Bsize) >= bytes
}

// keep makes the reserve if it is missing, and reports false if the disk is too full for that.
func (r reserve) keep() bool {
	if _, err := os.Lstat(string(r)); err == nil {
		return true
	}
	if !r.hasRoom(2 * reserveSize) {
		return false
	}
	f, err := os.OpenFile(string(r), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return true // another process has made it, or the database will report the trouble
	}
	defer f.Close()
	err = unix.Fallocate(int(f.Fd()), 0, 0, reserveSize)
	if errors.Is(err, unix.EOPNOTSUPP) {
		_, err = f.Write(make([]byte, reserveSize))
	}
	if err != nil {
		_ = os.Remove(string(r)) // so that the next command tries again
	}
	return true
}

// release gives the reserve up if the disk is full, and reports whether it did.
func (r reserve) release() bool {
	return !r.hasRoom(reserveSize/4) && os.Remove(string(r)) == nil
}

// ReleaseReserve makes room on a full disk for a command that is about to free
// more. It does nothing unless the disk is full.
func (s *Store) ReleaseReserve() { s.reserve.release() }

// CheckRoom refuses while the disk is so full that the reserve has been given
// up. What is left of it is for removing lanes, not for making one.
func (s *Store) CheckRoom() error {
	if s.reserve.keep() {
		return nil
	}
	return fault.Host("the disk that holds %s is full", s.path).Hint(fullHint)
}

const fullHint = "free some space, as laneward rm and laneward gc do; what was stored is intact"
