package worktree

import (
	"context"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// maxIgnored is the most entries that Evidence.Ignored has.
const maxIgnoredListed = 100

// IgnoredFiles lists every file and symlink that Evidence.Ignored stands for, sorted.
func (w *Worktree) IgnoredFiles(ctx context.Context) ([]string, error) {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s, err := w.scan(ctx, root, base)
	if err != nil {
		return nil, err
	}
	var names []string
	for f := range s.filesNotFromSetup(ctx, root, s.ignored) {
		names = append(names, f.path)
	}
	slices.Sort(names)
	return names, context.Cause(ctx)
}

// listIgnored names the agent's ignored files. An ignored directory stands for
// those beneath it, with a trailing slash, unless setup made files there too.
func (s *scanResult) listIgnored(ctx context.Context, root *os.Root) ([]string, error) {
	shared := map[string]bool{}
	for name := range s.setup {
		for dir := path.Dir(name); dir != "." && !shared[dir]; dir = path.Dir(dir) {
			shared[dir] = true
		}
	}
	var names []string
	for queue := slices.Clone(s.ignored); len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		switch f := queue[0]; {
		case !f.isDir():
			if !s.setup.hasIgnored(f) {
				names = append(names, f.path)
			}
		case shared[f.path]:
			queue = append(queue, listChildren(root, f.path)...)
		default:
			for range s.filesNotFromSetup(ctx, root, queue[:1]) {
				names = append(names, f.path+"/")
				break
			}
		}
	}
	return collapseToDirs(names, maxIgnoredListed), context.Cause(ctx)
}

// collapse sorts names. While there are too many, it puts directories in place
// of the deepest ones. Only if the top directory has too many does it cut the list.
func collapseToDirs(names []string, most int) []string {
	slices.Sort(names)
	depth := func(name string) int { return strings.Count(strings.TrimSuffix(name, "/"), "/") }
	deepest := 0
	for _, name := range names {
		deepest = max(deepest, depth(name))
	}
	for ; len(names) > most && deepest > 0; deepest-- {
		for i, name := range names {
			if depth(name) == deepest {
				names[i] = path.Dir(strings.TrimSuffix(name, "/")) + "/"
			}
		}
		slices.Sort(names)
		names = slices.Compact(names)
	}
	return names[:min(len(names), most)]
}

// unjudgedFiles yields the files that are ignored, or in a directory that ignores itself, and are not setup's.
func (s *scanResult) unjudgedFiles(ctx context.Context, root *os.Root) iter.Seq[scannedFile] {
	tops := slices.Clone(s.ignored)
	for _, dir := range s.selfIgnoring {
		tops = append(tops, scannedFile{diskFile: diskFile{path: dir}})
	}
	return s.filesNotFromSetup(ctx, root, tops)
}

// agentsFiles yields the files and symlinks at and beneath tops that are not setup's.
func (s *scanResult) filesNotFromSetup(ctx context.Context, root *os.Root, tops []scannedFile) iter.Seq[scannedFile] {
	return func(yield func(scannedFile) bool) {
		for stack := slices.Clone(tops); len(stack) > 0 && ctx.Err() == nil; {
			f := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if f.isDir() {
				stack = append(stack, listChildren(root, f.path)...)
			} else if !s.setup.hasIgnored(f) && !yield(f) {
				return
			}
		}
	}
}

// children lists the files, symlinks and directories in a directory that is
// not judged. It passes over what cannot be read.
func listChildren(root *os.Root, dir string) (list []scannedFile) {
	entries, _ := fileio.ReadDir(root, dir)
	for _, info := range entries {
		f := newScannedFile(path.Join(dir, info.Name()), info)
		special := git.ModeOf(info) == "" && !info.IsDir()
		if !special && !isDotGit(info.Name()) && !tooDeep(f.path) {
			list = append(list, f)
		}
	}
	return list
}
