package hostedits

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// sides holds the top directory of the tree as the host has it, and as the container sees it.
type sides struct {
	host, container *os.File
	layers          []string
}

func openSides(o Overlay) (*sides, error) {
	host, err := openTop(o.Dir)
	if err != nil {
		return nil, err
	}
	container, err := openTop(o.Mounted)
	if err != nil {
		host.Close()
		return nil, err
	}
	return &sides{host: host, container: container, layers: o.Layers}, nil
}

func (s *sides) close() {
	s.host.Close()
	s.container.Close()
}

// differ reports whether name stands for one thing on the host and for another in the container.
// If it cannot tell, as at a mount point, it says no. It may say yes of a name that is just being changed.
func (s *sides) differ(name string) bool {
	seen, err := statBeneath(s.container, name)
	if err != nil {
		return false
	}
	actual, err := statBeneath(s.host, name)
	switch {
	case err != nil:
		return false
	case actual == nil:
		return seen != nil && !s.isFromLayer(name, seen)
	case isWhiteout(actual):
		return seen != nil
	}
	return seen == nil || !sameFile(seen, actual)
}

func (s *sides) isFromLayer(name string, seen *unix.Stat_t) bool {
	return slices.ContainsFunc(s.layers, func(dir string) bool {
		layer, err := openTop(dir)
		if err != nil {
			return false
		}
		defer layer.Close()
		inLayer, _ := statBeneath(layer, name) // nil after an error
		// A directory that the host has removed keeps the layer's inode number, so that says nothing here.
		return inLayer != nil && sameTimes(seen, inLayer)
	})
}

// protectIfDeleted makes the container's file of that name read-only, if it is one that the host has
// deleted or replaced. Such a file has no name on the host, so no file that anyone keeps is changed.
func (s *sides) protectIfDeleted(name string) {
	fd, err := openBeneath(s.container, name, unix.O_PATH)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil {
		return
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Nlink == 0 && stat.Mode&0o222 != 0 {
		_ = unix.Chmod(descriptorPath(fd), stat.Mode&0o555) // it fails on a read-only overlay, where nothing can be lost
	}
}

// isWhiteout reports whether a file is the overlay's mark for a name that the container has deleted from a layer.
func isWhiteout(stat *unix.Stat_t) bool {
	return stat.Mode&unix.S_IFMT == unix.S_IFCHR && stat.Rdev == 0
}

// sameFile reports whether what the overlay shows is the actual file.
func sameFile(seen, actual *unix.Stat_t) bool {
	if seen.Nlink == 0 {
		return false
	}
	// What also exists in a layer can have the inode number that it has there.
	return seen.Ino == actual.Ino || sameTimes(seen, actual)
}

func sameTimes(a, b *unix.Stat_t) bool {
	return a.Mode == b.Mode && a.Ctim == b.Ctim && a.Mtim == b.Mtim
}

func openTop(dir string) (*os.File, error) { return os.OpenFile(dir, unix.O_PATH|unix.O_DIRECTORY, 0) }

// openBeneath opens a name beneath top. It follows no link, and enters no other mount.
func openBeneath(top *os.File, name string, flags uint64) (fd int, err error) {
	how := unix.OpenHow{
		Flags:   flags | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	}
	return unix.Openat2(int(top.Fd()), name, &how)
}

// isAbsent reports whether an error of openBeneath means that there is no such name.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// statBeneath returns nil if there is no such name.
func statBeneath(top *os.File, name string) (*unix.Stat_t, error) {
	fd, err := openBeneath(top, name, unix.O_PATH)
	if isAbsent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil, err
	}
	return &stat, nil
}

// descriptorPath names an open file for a system call that takes only paths.
func descriptorPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }
