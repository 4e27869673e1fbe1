package worktree

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// A git tree records only the commit of a submodule, so it cannot hold an edit inside
// one. A submodule that the lane has edited is therefore expanded: the judged tree has a
// plain directory of its files in its place. That tree is compared with a base in which
// the same submodule is expanded, so only the edit differs.

// expandedBase returns the base with the submodules expanded that are at or above one
// of the paths. It returns Base itself if there are none.
func (w *Worktree) expandedBase(ctx context.Context, paths []string) (string, error) {
	return w.expand(ctx, w.Submodules().Touched(paths))
}

// expand returns the base with the files of each submodule in its place.
func (w *Worktree) expand(ctx context.Context, pins submodule.Pins) (string, error) {
	if len(pins) == 0 {
		return w.Base, nil
	}
	var entries []git.Entry
	for _, pin := range pins {
		files, err := w.hostGit().Files(ctx, pin.Commit)
		if err != nil {
			return "", err
		}
		entries = append(entries, git.Entry{Path: pin.Path, Mode: git.ModeAbsent, OID: pin.Commit})
		entries = append(entries, pin.Prefixed(files)...)
	}
	return w.treeWith(ctx, w.Base, entries)
}

// baseWith is treeWith for the base, where the entries may lie in submodules.
func (w *Worktree) baseWith(ctx context.Context, entries []git.Entry) (string, error) {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	from, err := w.expandedBase(ctx, paths)
	if err != nil {
		return "", err
	}
	return w.treeWith(ctx, from, entries)
}

// baseOf returns what tree is to be compared with: the base, with the submodules
// expanded that tree has expanded, replaced or deleted.
func (w *Worktree) baseOf(ctx context.Context, tree string) (string, error) {
	pins := w.Submodules()
	if len(pins) == 0 {
		return w.Base, nil
	}
	records, err := w.diffTrees(ctx, w.Base, tree)
	if err != nil {
		return "", err
	}
	deltas, _ := git.ParseDeltas(records)
	var gone []string
	for _, d := range deltas {
		if d.To.Mode != git.ModeSubmodule && slices.Contains(pins, submodule.Pin{Path: d.Path, Commit: d.From.OID}) {
			gone = append(gone, d.Path)
		}
	}
	return w.expand(ctx, pins.Touched(gone))
}

// collapseUnedited returns tree, which was built on the expanded base from, with only
// those submodules still expanded whose files differ. A file that differs on disk need
// not differ in git, as when only its line endings were changed.
func (w *Worktree) collapseUnedited(ctx context.Context, from, tree string) (string, error) {
	records, err := w.diffTrees(ctx, from, tree)
	if err != nil {
		return "", err
	}
	deltas, _ := git.ParseDeltas(records)
	entries := make([]git.Entry, len(deltas))
	for i, d := range deltas {
		entries[i] = d.To.Entry(d.Path)
		if !d.To.Present() {
			entries[i].Mode, entries[i].OID = git.ModeAbsent, d.From.OID
		}
	}
	return w.baseWith(ctx, entries)
}

// refuseSubmoduleEdits returns an error if any delta lies in a submodule that the lane has.
func (w *Worktree) refuseSubmoduleEdits(base *baseline, deltas []git.Delta) error {
	var names []string
	for _, d := range deltas {
		if base.inSubmodule(d.Path) {
			names = append(names, quote.Name(d.Path))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fault.Input("nothing was applied: the lane changed %s, inside a submodule", quote.List(names)).
		Hint("to take the whole change, and then commit that part in the submodule yourself: laneward diff %s | git apply", w.laneID())
}
