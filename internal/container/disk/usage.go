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

// maxDepth bounds the descriptors that a walk holds open.
const maxDepth = 128

// errHidden says that a walk met a directory that it may not read, or that lies too deep.
var errHidden = errors.New("a directory cannot be entered")

// Du prepares du(1), with those arguments, to run where it may read every
// directory that a lane can make.
type Du func(ctx context.Context, args ...string) (*exec.Cmd, error)

// Usage returns the bytes that paths take on the disk: a sparse file counts
// for what it holds, and a file with several names counts once. It follows no
// link and changes nothing. Only if it cannot enter a directory does it ask du.
//
// It does not see a file that has been deleted and is still open.
func Usage(ctx context.Context, paths []string, du Du) (int64, error) {
	t := &tally{linked: map[inode]bool{}}
	for _, path := range paths {
		err := t.add(ctx, unix.AT_FDCWD, path, 0)
		if errors.Is(err, errHidden) {
			return askDu(ctx, paths, du)
		} else if err != nil {
			return 0, fmt.Errorf("measure %s: %w", path, err)
		}
	}
	return t.bytes, nil
}

type inode struct{ device, number uint64 }

type tally struct {
	bytes  int64
	linked map[inode]bool // the files with several names that have been counted
}

// add counts the entry name of the open directory dir, and all beneath it.
func (t *tally) add(ctx context.Context, dir int, name string, depth int) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return classify(err)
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
		return errHidden
	}
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return classify(err)
	}
	opened := os.NewFile(uintptr(fd), "a directory")
	defer opened.Close()
	for ctx.Err() == nil {
		children, err := opened.Readdirnames(1024)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return classify(err)
		}
		for _, child := range children {
			if err := t.add(ctx, fd, child, depth+1); err != nil {
				return err
			}
		}
	}
	return context.Cause(ctx)
}

// classify passes over an entry that a running lane has removed or replaced.
func classify(err error) error {
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ELOOP):
		return nil
	case errors.Is(err, unix.EACCES):
		return errHidden
	}
	return err
}

func askDu(ctx context.Context, paths []string, du Du) (int64, error) {
	cmd, err := du(ctx, append([]string{"-s", "-k", "-c", "--"}, paths...)...)
	if err != nil {
		return 0, err
	}
	// du fails over a file that vanishes meanwhile, and prints its total all the same.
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

// Except returns paths that cover all of dir but the ones given, which are
// relative to it. It reads the directories above those, so no lane may be able to replace them.
func Except(dir string, left ...string) []string {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return []string{dir} // Usage meets the same error, and knows what it means
	}
	var paths []string
	for _, entry := range entries {
		var beneath []string
		for _, name := range left {
			if rest, ok := strings.CutPrefix(name, entry.Name()+"/"); ok {
				beneath = append(beneath, rest)
			}
		}
		path := filepath.Join(dir, entry.Name())
		if len(beneath) > 0 {
			paths = append(paths, Except(path, beneath...)...)
		} else if !slices.Contains(left, entry.Name()) {
			paths = append(paths, path)
		}
	}
	return paths
}
