// Package fileio reads and writes the files of a worktree or a checkout.
//
// Open a tree that a lane has written with os.OpenRoot, and use the functions that
// take that root: ReadDir to list, LstatNoSymlinks to stat, and OpenRegular or a
// Cursor to read. They stay beneath the root, and never wait on a FIFO. IsMissing
// and IsReplaced recognize the errors that a lane causes by writing at the same
// time.
//
// The functions that take a plain path follow symlinks. Use them only in
// directories that no container writes to.
package fileio

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/worktree/quote"
)

// Exists reports whether anything is at name, even a dangling symlink.
func Exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// IsMissing reports whether err means that nothing is at a path.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// RealPath resolves the symlinks in as much of an absolute path as exists.
func RealPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return filepath.Join(RealPath(filepath.Dir(name)), filepath.Base(name))
}

// Parents yields the directories above a relative path, from the top down.
func Parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(name) {
			if name[i] == '/' && !yield(name[:i]) {
				return
			}
		}
	}
}

// Within reports whether name is dir or lies beneath it.
func Within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// IsReplaced reports whether err means that an entry was deleted, or replaced by
// one of another type, after its directory was listed.
func IsReplaced(err error) bool {
	if err == nil {
		return false
	}
	return IsMissing(err) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.EINVAL) ||
		errors.Is(err, syscall.ENXIO) || errors.Is(err, errPathEscapes)
}

// errPathEscapes is the error of an os.Root for a path or symlink that leads out
// of it. Package os does not export it, so it is taken from a call that must
// return it. It is nil if that call failed for another reason.
var errPathEscapes = func() error {
	root, err := os.OpenRoot("/")
	if err != nil {
		return nil
	}
	defer root.Close()
	_, err = root.Lstat("..")
	return errors.Unwrap(err)
}()

// ReadError rewrites a file system error so that it gives name, safely quoted. Use
// it for a path that a lane may have chosen.
func ReadError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("read %s: %w", quote.Name(name), pathErr.Err)
	}
	return err
}

// The limits on a path in a lane's files.
const (
	MaxDepth   = 100
	MaxPathLen = 2048 // leaves room under PATH_MAX for the directory that a copy goes in
)

// TooDeep reports whether a path is past MaxDepth or MaxPathLen.
func TooDeep(name string) bool { return len(name) > MaxPathLen || strings.Count(name, "/") >= MaxDepth }
