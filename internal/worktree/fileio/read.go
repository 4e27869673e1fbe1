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

	"github.com/laneward/laneward/internal/worktree/quote"
)

// ContextReader returns a reader that fails once ctx has ended.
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

// OpenRegular opens a regular file, and never waits on a FIFO that has replaced
// it. It does follow a symlink that has replaced it, but only within root.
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

// OpenContent returns what git would store of a symlink or a regular file: the target, or
// at most size bytes. Call done afterwards.
func OpenContent(ctx context.Context, root *os.Root, name string, isLink bool, size int64) (content io.Reader, done func(), err error) {
	if isLink {
		target, err := root.Readlink(name)
		return strings.NewReader(target), func() {}, err
	}
	file, err := OpenRegular(root, name)
	if err != nil {
		return nil, nil, err
	}
	return io.LimitReader(ContextReader(ctx, file), size), func() { file.Close() }, nil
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

// IsDir reports whether name is a directory, with no symlink on the way to it.
func IsDir(root *os.Root, name string) bool {
	info, err := LstatNoSymlinks(root, name)
	return err == nil && info.IsDir()
}

// LstatNoSymlinks is Lstat that follows no symlink in any component. A path
// beneath a symlink counts as missing.
func LstatNoSymlinks(root *os.Root, name string) (fs.FileInfo, error) {
	for dir := range Parents(name) {
		info, err := root.Lstat(dir)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			return nil, fs.ErrNotExist
		}
	}
	return root.Lstat(name)
}

// EmptyAfterDeleting reports whether nothing but empty directories will be left at
// name once the paths in deleting are gone.
func EmptyAfterDeleting(root *os.Root, name string, deleting map[string]bool) bool {
	if _, err := root.Lstat(name); IsMissing(err) || deleting[name] {
		return true
	}
	entries, err := ReadDir(root, name)
	for _, info := range entries {
		child := path.Join(name, info.Name())
		if deleting[child] {
			continue
		}
		if !info.IsDir() || !EmptyAfterDeleting(root, child, deleting) {
			return false
		}
	}
	return err == nil
}
