package fileio

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/worktree/quote"
)

// Interruptible returns a reader that fails once ctx has ended.
func ContextReader(ctx context.Context, r io.Reader) io.Reader { return contextReader{ctx, r} }

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (i contextReader) Read(p []byte) (int, error) {
	if err := context.Cause(i.ctx); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}

// OpenRegular opens a regular file, and never waits on a FIFO that took its
// place. A symlink that took its place is followed, but only within root.
func OpenRegular(root *os.Root, name string) (*os.File, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, notRegular(name)
	}
	return f, nil
}

func notRegular(name string) error {
	return fmt.Errorf("%s is not a regular file: %w", quote.Name(name), fs.ErrNotExist)
}

// ReadDir returns a directory's entries, sorted.
func ReadDir(root *os.Root, dir string) ([]fs.FileInfo, error) {
	f, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.Readdir(-1)
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// ListDir is ReadDir for names and types alone, which cost no call for each
// entry. An entry's Info is not confined to root: do not use it.
func ListDir(root *os.Root, dir string) ([]fs.DirEntry, error) {
	confined, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer confined.Close()
	// A file that os.Root opened would stat every entry all the same.
	fd, err := unix.FcntlInt(confined.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), confined.Name())
	defer f.Close()
	entries, err := f.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}

// IsDir reports whether name is a directory, with no symlink on the way to it.
func IsDir(root *os.Root, name string) bool {
	info, err := LstatNoSymlinks(root, name)
	return err == nil && info.IsDir()
}

// LstatDirect is Lstat for which nothing lies beyond a symlink.
func LstatNoSymlinks(root *os.Root, name string) (fs.FileInfo, error) {
	for dir := range Parents(name) {
		if info, err := root.Lstat(dir); err != nil {
			return nil, err
		} else if !info.IsDir() {
			return nil, fs.ErrNotExist
		}
	}
	return root.Lstat(name)
}

// Vacated reports whether only empty directories will be left at name,
// once the paths in going are deleted.
func EmptyAfterDeleting(checkout *os.Root, name string, going map[string]bool) bool {
	if _, err := checkout.Lstat(name); IsMissing(err) || going[name] {
		return true
	}
	entries, err := ReadDir(checkout, name)
	for _, info := range entries {
		if child := path.Join(name, info.Name()); !going[child] && (!info.IsDir() || !EmptyAfterDeleting(checkout, child, going)) {
			return false
		}
	}
	return err == nil
}
