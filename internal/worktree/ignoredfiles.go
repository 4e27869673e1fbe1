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

// maxIgnoredListed is the longest that Evidence.Ignored gets.
const maxIgnoredListed = 100

// maxListedPerDir is how many entries one ignored directory gets. An agent that
// installs the dependencies again would otherwise crowd out every other file.
const maxListedPerDir = 3

// listIgnored lists the ignored files that the agent added. It lists an ignored
// directory as one entry with a trailing slash, unless setup also made files in
// it. Then it names what the agent wrote there, in up to maxListedPerDir entries.
func (s *scanResult) listIgnored(ctx context.Context, root *os.Root) ([]string, error) {
	setupDirs := map[string]bool{}
	for name := range s.setup {
		for dir := path.Dir(name); dir != "." && !setupDirs[dir]; dir = path.Dir(dir) {
			setupDirs[dir] = true
		}
	}
	var names []string
	for _, start := range s.ignored {
		found := s.agentFilesAt(ctx, root, start, setupDirs)
		names = append(names, collapseToDirs(found, maxListedPerDir)...)
	}
	return collapseToDirs(names, maxIgnoredListed), context.Cause(ctx)
}

// agentFilesAt lists what the agent wrote at or beneath start. It names single files
// only in setupDirs, and any other directory as a whole.
func (s *scanResult) agentFilesAt(ctx context.Context, root *os.Root, start scannedFile, setupDirs map[string]bool) []string {
	var names []string
	for queue := []scannedFile{start}; len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		switch f := queue[0]; {
		case !f.isDir():
			if !s.setup.hasIgnored(f) {
				names = append(names, f.path)
			}
		case setupDirs[f.path]:
			queue = append(queue, listChildren(root, f.path)...)
		case s.holdsAgentFile(ctx, root, f):
			names = append(names, f.path+"/")
		}
	}
	return names
}

// holdsAgentFile reports whether any file beneath dir was not made by setup.
func (s *scanResult) holdsAgentFile(ctx context.Context, root *os.Root, dir scannedFile) bool {
	for range s.filesNotFromSetup(ctx, root, []scannedFile{dir}) {
		return true
	}
	return false
}

// collapseToDirs sorts names and shortens the list to at most limit entries, by
// repeatedly replacing the deepest names with their directories. It drops entries
// only if the top directory alone has too many.
func collapseToDirs(names []string, limit int) []string {
	slices.Sort(names)
	depth := func(name string) int { return strings.Count(strings.TrimSuffix(name, "/"), "/") }
	deepest := 0
	for _, name := range names {
		deepest = max(deepest, depth(name))
	}
	for ; len(names) > limit && deepest > 0; deepest-- {
		for i, name := range names {
			if depth(name) == deepest {
				names[i] = path.Dir(strings.TrimSuffix(name, "/")) + "/"
			}
		}
		slices.Sort(names)
		names = slices.Compact(names)
	}
	return names[:min(len(names), limit)]
}

// unjudgedFiles yields the agent's files that are not part of the change: those
// that are ignored, or are in a directory that ignores itself.
func (s *scanResult) unjudgedFiles(ctx context.Context, root *os.Root) iter.Seq[scannedFile] {
	starts := slices.Clone(s.ignored)
	for _, dir := range s.selfIgnoring {
		starts = append(starts, scannedFile{diskFile: diskFile{path: dir}})
	}
	return s.filesNotFromSetup(ctx, root, starts)
}

// filesNotFromSetup yields the files and symlinks at and beneath starts, except
// those that setup made.
func (s *scanResult) filesNotFromSetup(ctx context.Context, root *os.Root, starts []scannedFile) iter.Seq[scannedFile] {
	return func(yield func(scannedFile) bool) {
		for stack := slices.Clone(starts); len(stack) > 0 && ctx.Err() == nil; {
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

// listChildren lists the files, symlinks and directories in dir. It skips whatever
// it cannot read, so it must not be used to find the change.
func listChildren(root *os.Root, dir string) (list []scannedFile) {
	entries, _ := fileio.ReadDir(root, dir)
	for _, info := range entries {
		f := newScannedFile(path.Join(dir, info.Name()), info)
		special := git.ModeOf(info) == "" && !info.IsDir()
		if !special && !isDotGit(info.Name()) && !fileio.TooDeep(f.path) {
			list = append(list, f)
		}
	}
	return list
}
