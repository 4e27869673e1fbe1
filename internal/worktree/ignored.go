package worktree

import (
	"context"
	"iter"
	"os"
	"path"
	"slices"
	"strings"
)

// maxIgnored is the most entries that Evidence.Ignored has.
const maxIgnored = 100

// IgnoredFiles lists every file and symlink that Evidence.Ignored stands for, sorted.
func (w *Worktree) IgnoredFiles(ctx context.Context) ([]string, error) {
	base, err := w.baseline()
	if err != nil {
		return nil, err
	}
	root, err := w.open()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s, err := w.scan(ctx, root, base)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, top := range s.ignored {
		for f := range filesAt(ctx, root, top) {
			names = append(names, f.path)
		}
	}
	slices.Sort(names)
	return names, context.Cause(ctx)
}

// listIgnored names the ignored files, and with a trailing slash the ignored
// directories that hold any.
func (s *survey) listIgnored(ctx context.Context, root *os.Root) ([]string, error) {
	var names []string
	for _, top := range s.ignored {
		for range filesAt(ctx, root, top) {
			if top.isDir() {
				names = append(names, top.path+"/")
			} else {
				names = append(names, top.path)
			}
			break
		}
	}
	return collapse(names, maxIgnored), context.Cause(ctx)
}

// collapse sorts names. While there are too many, it puts directories in place
// of the deepest ones. Only if the top directory has too many does it cut the list.
func collapse(names []string, most int) []string {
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

// filesAt yields top if it is a file or symlink, or else those beneath it. It
// is for what is not judged, so it passes over what it cannot read.
func filesAt(ctx context.Context, root *os.Root, top found) iter.Seq[found] {
	return func(yield func(found) bool) { yieldFiles(ctx, root, top, yield) }
}

func yieldFiles(ctx context.Context, root *os.Root, top found, yield func(found) bool) (goOn bool) {
	if !top.isDir() {
		return yield(top)
	}
	if ctx.Err() != nil {
		return false
	}
	entries, _ := readDir(root, top.path)
	for _, info := range entries {
		f := found{path.Join(top.path, info.Name()), modeOf(info), info.Size()}
		special := f.mode == "" && !info.IsDir()
		if special || isDotGit(info.Name()) || tooDeep(f.path) {
			continue
		}
		if !yieldFiles(ctx, root, f, yield) {
			return false
		}
	}
	return true
}

func (f found) isDir() bool { return f.mode == "" }
