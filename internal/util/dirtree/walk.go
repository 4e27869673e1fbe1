package dirtree

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/plain"
)

// A Visitor is called for the entry called name in the directory whose descriptor is
// dir.
type Visitor func(dir int, name string, stat *unix.Stat_t) error

// Walk visits name and then everything beneath it. It opens each directory relative to
// its parent's descriptor, so it follows no link and no path can be too long. It
// continues after an error, and returns the first.
func Walk(dir int, name string, visit Visitor) error { return walker{visit: visit}.walk(dir, name) }

// WalkInParallel is Walk on every core, for a visitor that may be called concurrently.
func WalkInParallel(dir int, name string, visit Visitor) error {
	// A goroutine that waits for those beneath it keeps its slot, so there are more slots than cores.
	return walker{visit: visit, slots: make(chan struct{}, 3*runtime.GOMAXPROCS(0))}.walk(dir, name)
}

type walker struct {
	visit Visitor
	slots chan struct{} // holds a value for each further goroutine; nil if there may be none
}

func (w walker) walk(dir int, name string) error {
	var stat unix.Stat_t
	if err := w.visitEntry(dir, name, &stat); err != nil || !isDir(&stat) {
		return entryError(name, err)
	}
	return w.walkChildren(dir, name)
}

func (w walker) visitEntry(dir int, name string, stat *unix.Stat_t) error {
	if err := unix.Fstatat(dir, name, stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	return w.visit(dir, name, stat)
}

func (w walker) walkChildren(dir int, name string) error {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return entryError(name, err)
	}
	f := os.NewFile(uintptr(fd), name)
	defer f.Close()
	children, first := f.Readdirnames(-1)
	var others errgroup.Group
	var stat unix.Stat_t
	for _, child := range children {
		if err := w.visitEntry(fd, child, &stat); err != nil || !isDir(&stat) {
			first = cmp.Or(first, entryError(child, err))
			continue
		}
		select {
		case w.slots <- struct{}{}:
			others.Go(func() error {
				defer func() { <-w.slots }()
				return w.walkChildren(fd, child)
			})
		default:
			first = cmp.Or(first, w.walkChildren(fd, child))
		}
	}
	return cmp.Or(first, others.Wait())
}

// entryError adds the entry's name to err. It ignores an entry that has been deleted
// meanwhile.
func entryError(name string, err error) error {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return &fs.PathError{Op: "change", Path: plain.Line(name), Err: err}
}

func isDir(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

// Chown gives dir and everything beneath it to uid and gid. It follows no
// link, but a file that has a hard link elsewhere changes owner there too.
func Chown(dir string, uid, gid int) error {
	if _, err := os.Lstat(dir); err != nil {
		return err
	}
	return WalkInParallel(unix.AT_FDCWD, filepath.Clean(dir), chownTo(uid, gid))
}

func chownTo(uid, gid int) Visitor {
	return func(dir int, name string, stat *unix.Stat_t) error {
		if int(stat.Uid) == uid && int(stat.Gid) == gid {
			return nil
		}
		return unix.Fchownat(dir, name, uid, gid, unix.AT_SYMLINK_NOFOLLOW)
	}
}

// chmodAt changes an entry's permissions. It uses a descriptor, because chmod would
// follow a link that had replaced the entry.
func chmodAt(dir int, name string, stat *unix.Stat_t, perm uint32) error {
	if perm == stat.Mode&^unix.S_IFMT {
		return nil
	}
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), perm)
}

// grantOwnerAccess gives the owner full access to a directory and read access to a
// file. It also clears a file's set-uid and set-gid bits.
func grantOwnerAccess(dir int, name string, stat *unix.Stat_t) error {
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return chmodAt(dir, name, stat, stat.Mode&^unix.S_IFMT|0o700)
	case unix.S_IFREG:
		return chmodAt(dir, name, stat, stat.Mode&0o777|0o400)
	}
	return nil
}

// RestoreAccess makes everything in dir readable to its owner, whatever permissions it had.
// If the caller is root, root also becomes the owner.
func RestoreAccess(dir string) error {
	if os.Geteuid() != 0 {
		return WalkInParallel(unix.AT_FDCWD, filepath.Clean(dir), grantOwnerAccess)
	}
	chown := chownTo(0, os.Getegid())
	return WalkInParallel(unix.AT_FDCWD, filepath.Clean(dir), func(dir int, name string, stat *unix.Stat_t) error {
		// Change the mode first, so that no file is set-uid root even for a moment.
		chmodErr := grantOwnerAccess(dir, name, stat)
		// Change the owner even if that failed: chown clears a program's set-uid bit too.
		chownErr := chown(dir, name, stat)
		return errors.Join(chmodErr, chownErr)
	})
}

// RemoveAll is os.RemoveAll that also removes directories which their owner
// may not write or enter, such as Go's module cache. It follows no link.
func RemoveAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// The error is ignored, because the second RemoveAll reports whatever stays locked.
	_ = Walk(unix.AT_FDCWD, filepath.Clean(dir), func(dir int, name string, stat *unix.Stat_t) error {
		if !isDir(stat) {
			return nil
		}
		return grantOwnerAccess(dir, name, stat)
	})
	return os.RemoveAll(dir)
}
