package worktree

import (
	"context"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// listOutside returns the paths of the base that are not among entries, sorted.
func (w *Worktree) listOutside(ctx context.Context, entries []git.Entry) ([]string, error) {
	if !w.Repo.IsPartialClone() {
		return nil, nil
	}
	names, err := w.hostGit().List(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", w.Base)
	inside := make(map[string]bool, len(entries))
	for _, e := range entries {
		inside[e.Path] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return inside[name] }), err
}

// readBase writes the base's files into g's empty work tree, and fills g's index. The
// files outside the cone are only in the index, marked so that git does not miss them.
func (w *Worktree) readBase(ctx context.Context, g git.Client, base *baseline) error {
	if len(base.Outside) == 0 {
		return g.Run(ctx, "read-tree", "--reset", "-u", w.Base)
	}
	if err := g.Run(ctx, "read-tree", w.Base); err != nil {
		return err
	}
	if err := g.WithStdinRecords(base.Outside).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin"); err != nil {
		return err
	}
	names, err := g.List(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	return g.WithStdinRecords(slices.DeleteFunc(names, base.isOutside)).Run(ctx, "checkout-index", "--index", "-z", "--stdin")
}

// isOutside reports whether the base has a file at name that is outside the cone.
func (b *baseline) isOutside(name string) bool {
	_, found := slices.BinarySearch(b.Outside, name)
	return found
}

// displacesOutside reports whether f stands where the base has something outside the
// cone. The lane has never seen that, so f must not replace it.
func (b *baseline) displacesOutside(f scannedFile) bool {
	i, _ := slices.BinarySearch(b.Outside, f.path+"/")
	isOutsideDir := i < len(b.Outside) && fileio.Within(b.Outside[i], f.path)
	return b.isOutside(f.path) || isOutsideDir && !f.isDir()
}

// listOutsideCone lists what the agent has put where the base has something outside the cone, sorted.
func (s *scanResult) listOutsideCone(ctx context.Context, root *os.Root, base *baseline) (names []string) {
	for _, f := range s.ignored {
		if base.displacesOutside(f) && (!f.isDir() || s.holdsAgentFile(ctx, root, f)) {
			names = append(names, f.path)
		}
	}
	slices.Sort(names)
	return names
}
