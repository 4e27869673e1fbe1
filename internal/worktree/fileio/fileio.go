// Package fileio reads and writes the files of a worktree or a checkout.
//
// For a tree that a lane has written, open it with os.OpenRoot, and use the
// functions that take that root: ReadDir to list, LstatDirect to look, and
// OpenRegular or a Cursor to read. They stay beneath the root, and never wait on
// a FIFO. Missing and Replaced tell which of their errors a writing lane causes.
//
// The functions that take a plain path follow links, and are for directories
// that only the host writes to.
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

// Exists reports whether anything is at name, be it a dangling symlink.
func Exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// Missing reports whether err means that nothing is at a path.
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

// Replaced reports whether err means that an entry is no longer of the kind
// that was listed.
func IsReplaced(err error) bool {
	// os.Root does not export its refusal of a link that leads out.
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Err.Error() == "path escapes from parent" {
		return true
	}
	return IsMissing(err) || errors.Is(err, syscall.ELOOP) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.ENXIO)
}

// Unreadable words an error about a path that a lane may have named.
func ReadError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("read %s: %w", quote.Name(name), pathErr.Err)
	}
	return err
}
