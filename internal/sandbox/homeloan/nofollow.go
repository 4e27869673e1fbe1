package homeloan

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// inParent calls do with the directory that holds name beneath home, and name's last element.
// If a link or a file is on the way, it fails with an error for which isAbsent is true.
func inParent(home, name string, do func(dir int, base string) error) error {
	dir, err := openDir(unix.AT_FDCWD, home)
	if err != nil {
		return err
	}
	parents, base := filepath.Split(name)
	for element := range strings.FieldsFuncSeq(parents, func(r rune) bool { return r == '/' }) {
		next, err := openDir(dir, element)
		unix.Close(dir)
		if err != nil {
			return err
		}
		dir = next
	}
	defer unix.Close(dir)
	return do(dir, base)
}

func isAbsent(err error) bool { return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) }

// openDir opens a directory that is not a link, and gives its owner back any access that a container took away.
func openDir(parent int, name string) (int, error) {
	dir, err := unix.Openat(parent, name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	var stat unix.Stat_t
	err = unix.Fstat(dir, &stat)
	if err == nil && stat.Mode&0o700 != 0o700 {
		err = unix.Chmod("/proc/self/fd/"+strconv.Itoa(dir), stat.Mode&0o7777|0o700)
	}
	if err != nil {
		unix.Close(dir)
		return -1, err
	}
	return dir, nil
}

// moveOut renames an entry of dir to a path elsewhere.
func moveOut(dir int, base, to string) error {
	if moved, err := openDir(dir, base); err == nil { // only a writable directory can move
		unix.Close(moved)
	}
	return unix.Renameat(dir, base, unix.AT_FDCWD, to)
}

// create makes a new entry of dir.
func create(dir int, base string, item Item) error {
	if item.Mode.IsDir() {
		return unix.Mkdirat(dir, base, uint32(item.Mode.Perm()))
	}
	fd, err := unix.Openat(dir, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, uint32(item.Mode.Perm()))
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), item.Name)
	if _, err := file.Write(item.Data); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}
