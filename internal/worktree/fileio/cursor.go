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

// A Cursor reads many files beneath Root quickly, by keeping the last file's
// directory open. Finding and opening a file through os.Root costs ten times as
// much as hashing it.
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

// enter opens name's directory through Root, which keeps it inside the tree, and
// returns name's last component.
func (c *Cursor) enter(name string) (string, error) {
	dirName := path.Dir(name)
	if dirName != c.dirName {
		dir, err := c.Root.OpenFile(dirName, os.O_RDONLY|unix.O_DIRECTORY, 0)
		if err != nil {
			return "", err
		}
		c.Close()
		c.dirName = dirName
		c.dir = dir
		c.fd = int(dir.Fd())
	}
	return path.Base(name), nil
}

// Lstat describes name without following a symlink there.
func (c *Cursor) Lstat(name string) (stat unix.Stat_t, err error) {
	last, err := c.enter(name)
	if err != nil {
		return stat, err
	}
	err = retryEINTR(name, func() error { return unix.Fstatat(c.fd, last, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	return stat, err
}

// BlobID returns the git blob id of a regular file that is expected to have the
// given size. idLength, the number of digits, selects the hash function. If a
// symlink or FIFO has replaced the file, BlobID fails without following or waiting
// on it.
func (c *Cursor) BlobID(ctx context.Context, name string, size int64, idLength int) (string, error) {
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
	if idLength == SHA256Digits {
		h = sha256.New()
	}
	if c.buffer == nil {
		c.buffer = make([]byte, 32<<10)
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	// Try to read past size, so that a file that has grown gets a different id.
	for total := int64(0); total <= size; {
		if err := context.Cause(ctx); err != nil {
			return "", err
		}
		var n int
		err := retryEINTR(name, func() (err error) {
			n, err = unix.Read(fd, c.buffer)
			return err
		})
		if err != nil {
			return "", err
		}
		if n == 0 {
			break
		}
		h.Write(c.buffer[:n])
		total += int64(n)
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

// retryEINTR repeats a system call while a signal interrupts it, and wraps its
// error, as package os does.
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
