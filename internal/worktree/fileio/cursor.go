package fileio

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// SHA256Digits is the length of an id in a repository that uses SHA-256.
const SHA256Digits = 2 * sha256.Size

// A Cursor reads many files beneath Root quickly, by keeping the last file's
// directory open. Finding and opening a file through os.Root costs ten times as
// much as hashing it. A Cursor follows no symlink: a path beneath one counts as missing.
type Cursor struct {
	Root    *os.Root
	top     *os.File // Root's own directory
	dirName string   // empty if no directory is open
	fd      int
	buffer  []byte
}

// Close closes the directory that the cursor is in. It leaves Root open.
func (c *Cursor) Close() {
	c.leave()
	if c.top != nil {
		c.top.Close()
		c.top = nil
	}
}

func (c *Cursor) leave() {
	if c.dirName != "" {
		unix.Close(c.fd)
		c.dirName = ""
	}
}

// enter opens name's directory, and returns name's last component.
func (c *Cursor) enter(name string) (string, error) {
	dir, last := path.Split(name)
	if dir = cmp.Or(strings.TrimSuffix(dir, "/"), "."); dir == c.dirName {
		return last, nil
	}
	return last, c.open(dir)
}

// open opens a directory afresh, and makes it the one that the cursor is in.
func (c *Cursor) open(dir string) (err error) {
	c.leave()
	if c.top == nil {
		if c.top, err = c.Root.Open("."); err != nil {
			return err
		}
	}
	top := int(c.top.Fd())
	c.fd, err = unix.Openat2(top, dir, &unix.OpenHow{Flags: openDirFlags, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS})
	if err != nil { // as on an old kernel, or for a very long path
		c.fd, err = openStepByStep(top, dir)
	}
	if err == nil {
		c.dirName = dir
	}
	return err
}

const openDirFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC

// openStepByStep opens a directory beneath top, one component at a time.
func openStepByStep(top int, dir string) (fd int, err error) {
	if !filepath.IsLocal(dir) {
		return -1, &fs.PathError{Op: "open", Path: dir, Err: unix.EINVAL}
	}
	fd = top
	for step := range strings.SplitSeq(path.Clean(dir), "/") {
		parent := fd
		err := retryEINTR(dir, func() (err error) {
			fd, err = unix.Openat(parent, step, openDirFlags, 0)
			return err
		})
		if parent != top {
			unix.Close(parent)
		}
		if err != nil {
			return -1, err
		}
	}
	return fd, nil
}

func (c *Cursor) scratch() []byte {
	if c.buffer == nil {
		c.buffer = make([]byte, 32<<10)
	}
	return c.buffer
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
	fd, stat, err := c.openRegular(name)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)

	h := newBlobHash(size, idLength)
	buffer := c.scratch()
	// Try to read past size, so that a file that has grown gets a different id.
	for total := int64(0); total <= size; {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		var n int
		err := retryEINTR(name, func() (err error) {
			n, err = unix.Read(fd, buffer)
			return err
		})
		if err != nil {
			return "", err
		}
		h.Write(buffer[:n])
		total += int64(n)
		if n == 0 || n < len(buffer) && total == stat.Size {
			break
		}
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

func (c *Cursor) openRegular(name string) (fd int, stat unix.Stat_t, err error) {
	last, err := c.enter(name)
	if err != nil {
		return -1, stat, err
	}
	const flags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOFOLLOW | unix.O_NOCTTY | unix.O_CLOEXEC
	err = retryEINTR(name, func() (err error) {
		// A new access time would be a write to the disk for each file. Only its owner may prevent that.
		fd, err = unix.Openat(c.fd, last, flags|unix.O_NOATIME, 0)
		if errors.Is(err, unix.EPERM) {
			fd, err = unix.Openat(c.fd, last, flags, 0)
		}
		return err
	})
	if err != nil {
		return -1, stat, err
	}
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		unix.Close(fd)
		return -1, stat, notRegular(name)
	}
	return fd, stat, nil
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

// BlobID is Cursor.BlobID for content that is in memory.
func BlobID(content []byte, idLength int) string {
	h := newBlobHash(int64(len(content)), idLength)
	h.Write(content)
	return hex.EncodeToString(h.Sum(nil))
}

// newBlobHash returns a hash that gives a blob's id once the content is written to it.
func newBlobHash(size int64, idLength int) hash.Hash {
	h := sha1.New()
	if idLength == SHA256Digits {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	return h
}
