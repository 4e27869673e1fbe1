package fileio

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// SHA256Digits is the length of an id in a repository that uses SHA-256.
const SHA256Digits = 2 * sha256.Size

// A Cursor reads many files of a tree, and keeps the last one's directory open.
// Through os.Root, finding and opening a file costs ten times as much as hashing it.
type Cursor struct {
	Root    *os.Root
	dirName string
	dir     *os.File
	fd      int
	buffer  []byte
}

// Close closes the directory that the cursor is in. It leaves Root open.
func (c *Cursor) Close() {
	if c.dir != nil {
		c.dir.Close()
	}
}

// enter moves to name's directory, which os.Root confines, and returns the rest of name.
func (c *Cursor) enter(name string) (string, error) {
	if at := path.Dir(name); at != c.dirName {
		dir, err := c.Root.OpenFile(at, os.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return "", err
		}
		c.Close()
		c.dirName, c.dir, c.fd = at, dir, int(dir.Fd())
	}
	return path.Base(name), nil
}

// Lstat describes name, and not what a symlink there points to.
func (c *Cursor) Lstat(name string) (stat unix.Stat_t, err error) {
	last, err := c.enter(name)
	if err != nil {
		return stat, err
	}
	err = retryEINTR(name, func() error { return unix.Fstatat(c.fd, last, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	return stat, err
}

// BlobID returns the id, of sumLen digits, that a regular file of that size would
// have as a blob. It follows no symlink that took its place, and waits on no FIFO.
func (c *Cursor) BlobID(ctx context.Context, name string, size int64, sumLen int) (string, error) {
	last, err := c.enter(name)
	if err != nil {
		return "", err
	}
	var fd int
	err = retryEINTR(name, func() (err error) {
		fd, err = unix.Openat(c.fd, last, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return "", notRegular(name)
	}

	h := sha1.New()
	if sumLen == SHA256Digits {
		h = sha256.New()
	}
	if c.buffer == nil {
		c.buffer = make([]byte, 32<<10)
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	// To its end or past its size, so that a file that has grown does not match.
	for left, n := size, -1; n != 0 && left >= 0; left -= int64(n) {
		if err := context.Cause(ctx); err != nil {
			return "", err
		}
		if err := retryEINTR(name, func() (err error) { n, err = unix.Read(fd, c.buffer); return err }); err != nil {
			return "", err
		}
		h.Write(c.buffer[:n])
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

// retryEINTR makes a system call on a file as package os would: again if it is interrupted.
func retryEINTR(name string, syscall func() error) error {
	for {
		switch err := syscall(); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &fs.PathError{Op: "read", Path: name, Err: err}
		}
	}
}
