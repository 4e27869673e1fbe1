package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxDepth limits how deep a walk goes, because it holds a descriptor open for each
// level.
const maxDepth = 128

// errCannotEnter says that a walk met a directory that it may not read, or that lies
// deeper than maxDepth.
var errCannotEnter = errors.New("a directory cannot be entered")

// Du returns a du(1) command with args, set up so that it can read every directory
// that a lane can create.
type Du func(ctx context.Context, args ...string) (*exec.Cmd, error)

// Usage returns the bytes that paths take on the disk. The holes of a sparse file do
// not count, and a file with several hard links counts once. Usage follows no symbolic
// link and changes nothing. It runs du only if it cannot enter a directory itself.
//
// It does not see a file that has been deleted but is still open.
func Usage(ctx context.Context, paths []string, du Du) (int64, error) {
	var bytes int64
	counted := map[inode]bool{}
	w := walker{
		visit: func(stat *unix.Stat_t) bool {
			if isLinked(stat) {
				if counted[inodeOf(stat)] {
					return false
				}
				counted[inodeOf(stat)] = true
			}
			bytes += stat.Blocks * 512
			return true
		},
		closed: func(string) error { return errCannotEnter },
	}
	for _, path := range paths {
		err := w.walk(ctx, unix.AT_FDCWD, "", path, 0)
		if errors.Is(err, errCannotEnter) {
			return runDu(ctx, paths, du)
		} else if err != nil {
			return 0, fmt.Errorf("measure %s: %w", path, err)
		}
	}
	return bytes, nil
}

type inode struct{ device, number uint64 }

func inodeOf(stat *unix.Stat_t) inode { return inode{stat.Dev, stat.Ino} }

func isDir(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

// isLinked reports whether a file has several hard links.
func isLinked(stat *unix.Stat_t) bool { return !isDir(stat) && stat.Nlink > 1 }

// A walker goes through a tree that may change meanwhile, and follows no symbolic link.
type walker struct {
	// visit is called for each entry, and says whether to enter it if it is a directory.
	visit func(stat *unix.Stat_t) (enter bool)
	// closed is called for a directory that cannot be entered. Its error ends the walk.
	closed func(path string) error
}

// walk visits the entry name of the open directory dir, whose path is parent, and all beneath it.
func (w walker) walk(ctx context.Context, dir int, parent, name string, depth int) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return walkError(err)
	}
	if !w.visit(&stat) || !isDir(&stat) {
		return nil
	}
	path := filepath.Join(parent, name)
	err := w.enter(ctx, dir, path, name, depth)
	if errors.Is(err, errCannotEnter) {
		return w.closed(path)
	}
	return err
}

func (w walker) enter(ctx context.Context, dir int, path, name string, depth int) error {
	if depth >= maxDepth {
		return errCannotEnter
	}
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return walkError(err)
	}
	opened := os.NewFile(uintptr(fd), "a directory")
	defer opened.Close()
	for ctx.Err() == nil {
		children, err := opened.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return walkError(err)
		}
		for _, child := range children {
			if err := w.walk(ctx, fd, path, child, depth+1); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// walkError ignores an error that means that the running lane removed or replaced the
// entry, and turns a denied access into errCannotEnter.
func walkError(err error) error {
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ELOOP):
		return nil
	case errors.Is(err, unix.EACCES):
		return errCannotEnter
	}
	return err
}

func runDu(ctx context.Context, paths []string, du Du) (int64, error) {
	cmd, err := du(ctx, append([]string{"-s", "-k", "-c", "--"}, paths...)...)
	if err != nil {
		return 0, err
	}
	// du fails if a file vanishes while it runs, but still prints a total.
	out, runErr := cmd.Output()
	report := strings.TrimSpace(string(out))
	lastLine := report[strings.LastIndexByte(report, '\n')+1:]
	var kib int64
	var label string
	if _, err := fmt.Sscan(lastLine, &kib, &label); err != nil || filepath.IsAbs(label) {
		return 0, fmt.Errorf("measure the lane's files with du: %w", cmp.Or(runErr, errors.New("it gave no total")))
	}
	return kib << 10, nil
}

// PathsExcept returns paths that together cover all of dir except excluded, which are
// relative to dir. It lists the parent directories of those, so a lane must not be
// able to replace the parents.
func PathsExcept(dir string, excluded ...string) []string {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return []string{dir} // Usage will meet the same error, and handles it
	}
	var paths []string
	for _, entry := range entries {
		var beneath []string
		for _, name := range excluded {
			if rest, ok := strings.CutPrefix(name, entry.Name()+"/"); ok {
				beneath = append(beneath, rest)
			}
		}
		path := filepath.Join(dir, entry.Name())
		if len(beneath) > 0 {
			paths = append(paths, PathsExcept(path, beneath...)...)
		} else if !slices.Contains(excluded, entry.Name()) {
			paths = append(paths, path)
		}
	}
	return paths
}
