package fileio

import (
	"io/fs"
	"os"
	"path"
	"syscall"

	"golang.org/x/sys/unix"
)

// A whiteout is how the upper directory of an overlay hides what a layer beneath has at
// that path. It is a character device with the number 0, which anyone may make and nobody can open.

// Whiteout makes a whiteout at name, and the directories above it.
func Whiteout(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	c := &Cursor{Root: root}
	defer c.Close()
	last, err := c.enter(name)
	if err != nil {
		return err
	}
	return os.NewSyscallError("mknod", unix.Mknodat(c.fd, last, unix.S_IFCHR, 0))
}

// IsWhiteout reports whether there is a whiteout at name.
func IsWhiteout(root *os.Root, name string) bool {
	info, err := root.Lstat(name)
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && info.Sys().(*syscall.Stat_t).Rdev == 0
}
