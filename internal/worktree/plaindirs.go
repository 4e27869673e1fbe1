package worktree

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// findPlainDirs returns the base's directories that hold, at any depth, nothing but the base's
// own entries with harmless names. Whatever the content of those files, neither a hazard nor a commit
// risk is among them, so those walks pass over them. In a large repository that is nearly all.
func findPlainDirs(ctx context.Context, root *os.Root, base *baseline) (map[string]bool, error) {
	dirs := slices.Sorted(maps.Keys(base.Dirs))
	isPlain := make([]bool, len(dirs))
	err := fileio.InParallel(ctx, root, len(dirs), func(c *fileio.Cursor, i int) error {
		entries, err := c.ListDir(dirs[i]) // the walks report an error, if they get there
		isOdd := func(e fileio.Entry) bool { return !base.isPlainEntry(dirs[i], e) }
		isPlain[i] = err == nil && !slices.ContainsFunc(entries, isOdd)
		return nil
	})
	if err != nil {
		return nil, err
	}
	plain := maps.Clone(base.Dirs)
	for i, dir := range dirs {
		for ; !isPlain[i] && plain[dir]; dir = path.Dir(dir) {
			delete(plain, dir)
		}
	}
	return plain, nil
}

// isPlainEntry reports whether Create wrote an entry of this name and type, and the name means nothing to git.
func (b *baseline) isPlainEntry(dir string, e fileio.Entry) bool {
	if e.Name == "HEAD" {
		return false
	}
	name := fileio.Join(dir, e.Name)
	switch e.Type {
	case 0:
		// Git refuses the same names whether or not a file is executable.
		return git.IsRegular(b.Files[name].Mode) && !isDotGit(e.Name)
	case fs.ModeSymlink:
		return b.Files[name].Mode == git.ModeLink && !isDotGit(e.Name)
	case fs.ModeDir:
		return b.Dirs[name] && !isSuspectName(e.Name)
	}
	return false
}
