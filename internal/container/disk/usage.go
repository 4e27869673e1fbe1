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
	t := &usageCounter{linked: map[inode]bool{}}
	for _, path := range paths {
		err := t.add(ctx, unix.AT_FDCWD, path, 0)
		if errors.Is(err, errCannotEnter) {
			return runDu(ctx, paths, du)
		} else if err != nil {
			return 0, fmt.Errorf("measure %s: %w", path, err)
		}
	}
	return t.bytes, nil
}

type inode struct{ device, number uint64 }

type usageCounter struct {
	bytes  int64
	linked map[inode]bool // the hard-linked files that have been counted
}

// add counts the entry name of the open directory dir, and all beneath it.
func (t *usageCounter) add(ctx context.Context, dir int, name string, depth int) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return walkError(err)
	}
	isDir := stat.Mode&unix.S_IFMT == unix.S_IFDIR
	if !isDir && stat.Nlink > 1 {
		id := inode{stat.Dev, stat.Ino}
		if t.linked[id] {
			return nil
		}
		t.linked[id] = true
	}
	t.bytes += stat.Blocks * 512
	if !isDir {
		return nil
	}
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
			if err := t.add(ctx, fd, child, depth+1); err != nil {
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
