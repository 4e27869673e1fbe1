package worktree

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// The limits on the ignored files that Keep saves.
const (
	maxKeptFileSize = 1 << 20
	// For each ignored directory.
	maxKeptDirFiles = 500
	maxKeptDirBytes = 4 << 20
	// For all ignored files together.
	maxKeptFiles = 5000
	maxKeptBytes = 32 << 20
)

// maxLeftListed is how many left-out files are listed by name. Beyond that, their
// directories are listed instead.
const maxLeftListed = 20

// toolDirMarkers are the files that mark their directory as a cache, a virtual
// environment, or the vendor directory of Go or Composer.
var toolDirMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg", "vendor/modules.txt", "vendor/autoload.php"}

// pickIgnoredToKeep picks the small unjudgedFiles that may be someone's work. It
// notes in kept what it leaves out.
func (s *scanResult) pickIgnoredToKeep(ctx context.Context, root *os.Root, base *baseline, o KeepOptions, kept *Kept) (picked []diskFile) {
	names, toolDirs := withoutToolDirs(s.unjudgedNames(ctx, root))
	var others []string
	for _, name := range names {
		if o.IsCredentialFile(name) {
			kept.Secret = append(kept.Secret, name)
		} else {
			others = append(others, name)
		}
	}
	small, left := pickSmall(root, base, others)
	for _, f := range small {
		// Search the file on disk and not its blob, which may be only an LFS pointer.
		switch content, err := f.read(ctx, root); {
		case err != nil:
			left = append(left, f.path)
		case o.HoldsSecret(content):
			kept.Secret = append(kept.Secret, f.path)
		default:
			picked = append(picked, f)
		}
	}
	kept.Omitted = slices.Concat(kept.Omitted, toolDirs, collapseToDirs(left, maxLeftListed))
	return picked
}

// unjudgedNames returns the paths of unjudgedFiles, sorted.
func (s *scanResult) unjudgedNames(ctx context.Context, root *os.Root) (names []string) {
	for f := range s.unjudgedFiles(ctx, root) {
		names = append(names, f.path)
	}
	slices.Sort(names)
	return names
}

func (f diskFile) read(ctx context.Context, root *os.Root) ([]byte, error) {
	content, done, err := f.open(ctx, root)
	if err != nil {
		return nil, err
	}
	defer done()
	return io.ReadAll(content)
}

// withoutToolDirs splits sorted names into the files outside any tool's directory,
// and the tools' directories.
func withoutToolDirs(names []string) (rest, dirs []string) {
	marked := make(map[string]bool)
	for _, name := range names {
		for _, mark := range toolDirMarkers {
			if strings.HasSuffix("/"+name, "/"+mark) {
				marked[path.Dir(name)] = true
			}
		}
	}
	for _, name := range names {
		toolDir := ""
		for dir := range fileio.Parents(name) {
			if marked[dir] || slices.Contains(ignore.ToolDirNames, path.Base(dir)) {
				toolDir = dir
				break
			}
		}
		if toolDir == "" {
			rest = append(rest, name)
		} else {
			dirs = append(dirs, toolDir+"/")
		}
	}
	return rest, slices.Compact(dirs)
}

// usage counts the files and bytes that have been picked.
type usage struct {
	files int
	bytes int64
}

// pickSmall picks files until the limits are reached. It starts with the
// shallowest, because files that a person or an agent wrote are usually nearer the
// top than those that a tool unpacked.
func pickSmall(root *os.Root, base *baseline, names []string) (small []diskFile, left []string) {
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	var total usage
	perDir := make(map[string]usage)
	for _, name := range names {
		dir := firstNewDir(base, name)
		used := perDir[dir]
		if used.files == maxKeptDirFiles || total.files == maxKeptFiles {
			left = append(left, name)
			continue
		}
		f, readable := statReadable(root, name)
		if !readable || f.size > maxKeptFileSize || used.bytes+f.size > maxKeptDirBytes || total.bytes+f.size > maxKeptBytes {
			left = append(left, name)
			continue
		}
		small = append(small, f)
		perDir[dir] = usage{used.files + 1, used.bytes + f.size}
		total = usage{total.files + 1, total.bytes + f.size}
	}
	return small, left
}

// firstNewDir returns the topmost directory above name that the base lacks. If the
// base has them all, it returns name's directory.
func firstNewDir(base *baseline, name string) string {
	for dir := range fileio.Parents(name) {
		if !base.isDir(dir) {
			return dir
		}
	}
	return path.Dir(name)
}

func statReadable(root *os.Root, name string) (f diskFile, readable bool) {
	info, err := root.Lstat(name)
	if err != nil {
		return diskFile{}, false
	}
	f = diskFile{path: name, mode: git.ModeOf(info), size: info.Size()}
	return f, f.mode != "" && info.Mode()&0o400 != 0
}
