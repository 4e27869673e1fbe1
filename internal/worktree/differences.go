package worktree

import (
	"context"
	"maps"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// CheckoutDifferences lists the paths at which a checkout's files differ from tree, sorted. It
// leaves out the ignored files that tree lacks, and the files that the lane was given.
func (w *Worktree) CheckoutDifferences(ctx context.Context, tree string, in *gitrepo.Repo) ([]string, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, err
	}
	head, err := in.CheckoutGit().Lookup(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	toRead, err := in.UncommittedPaths(ctx)
	if err != nil {
		return nil, err
	}
	differs := map[string]bool{}
	if head != "" { // otherwise every file is uncommitted
		fromHead, err := w.deltasOf(ctx, head, tree)
		if err != nil {
			return nil, err
		}
		for _, d := range fromHead {
			differs[d.Path] = true
			if !d.From.Present() {
				toRead = append(toRead, d.Path) // the checkout may have it under an ignored name
			}
		}
	}

	changed, err := w.changedVersions(ctx, tree)
	if err != nil {
		return nil, err
	}
	checkout, err := os.OpenRoot(in.Root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	var toCompare []git.Delta
	slices.Sort(toRead)
	for _, name := range slices.Compact(toRead) {
		wanted, isChanged := changed[name]
		if !isChanged {
			wanted = base.version(name)
		}
		if _, given := base.Masked[name]; given {
			delete(differs, name)
		} else if wanted.Present() {
			toCompare = append(toCompare, git.Delta{Path: name, To: wanted})
		} else { // its content does not matter, and may be large
			info, err := fileio.LstatNoSymlinks(checkout, name)
			differs[name] = err == nil && !info.IsDir()
		}
	}
	current, err := w.currentVersions(ctx, toCompare, checkout)
	if err != nil {
		return nil, err
	}
	for _, d := range toCompare {
		differs[d.Path] = current[d.Path] != d.To
	}
	maps.DeleteFunc(differs, func(_ string, differs bool) bool { return !differs })
	return slices.Sorted(maps.Keys(differs)), nil
}
