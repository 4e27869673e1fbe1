package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// copyEntry copies a file or a symlink.
func copyEntry(from, to location) error {
	info, err := from.root.Lstat(from.name)
	if err != nil {
		return err
	}
	if git.ModeOf(info) == git.ModeLink {
		target, err := from.root.Readlink(from.name)
		if err != nil {
			return err
		}
		return to.root.Symlink(target, to.name)
	}
	f, err := fileio.OpenRegular(from.root, from.name)
	if err != nil {
		return err
	}
	defer f.Close()
	return fileio.CreateFrom(filepath.Join(to.root.Name(), to.name), info.Mode().Perm(), f)
}

// sumFile returns a string that identifies the mode and content of a file or
// symlink.
func sumFile(at location) (string, error) {
	info, err := fileio.LstatNoSymlinks(at.root, at.name)
	if err != nil {
		return "", err
	}
	mode := git.ModeOf(info)
	if mode == git.ModeLink {
		target, err := at.root.Readlink(at.name)
		return mode + target, err
	}
	f, err := fileio.OpenRegular(at.root, at.name)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return fmt.Sprintf("%s%x", mode, sum.Sum(nil)), err
}

// A location is a path beneath a root.
type location struct {
	root *os.Root
	name string
}

// callAt makes a system call such as renameat, which takes each of its two paths
// as an open directory and a name.
func callAt(verb string, from, to location, call func(fromDir int, from string, toDir int, to string) error) error {
	fromDir, err := from.root.OpenFile(path.Dir(from.name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := to.root.OpenFile(path.Dir(to.name), os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer toDir.Close()
	return os.NewSyscallError(verb, call(int(fromDir.Fd()), path.Base(from.name), int(toDir.Fd()), path.Base(to.name)))
}

// renameOver renames from to to, replacing whatever is there.
func renameOver(from, to location) error { return callAt("rename", from, to, unix.Renameat) }

// renameNoReplace renames from to to, and fails with fs.ErrExist if something is
// there.
func renameNoReplace(from, to location) error {
	return callAt("rename", from, to, func(fromDir int, from string, toDir int, to string) error {
		err := unix.Renameat2(fromDir, from, toDir, to, unix.RENAME_NOREPLACE)
		if !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
		// The file system does not support RENAME_NOREPLACE, so check first.
		if unix.Fstatat(toDir, to, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW) == nil {
			return fs.ErrExist
		}
		return unix.Renameat(fromDir, from, toDir, to)
	})
}

func hardLink(from, to location) error {
	return callAt("link", from, to, func(fromDir int, from string, toDir int, to string) error {
		return unix.Linkat(fromDir, from, toDir, to, 0)
	})
}

// linkOrCopy makes to a hard link to from, or a copy if it cannot be linked.
func linkOrCopy(from, to location) error {
	if err := hardLink(from, to); err != nil {
		return copyEntry(from, to)
	}
	return nil
}
