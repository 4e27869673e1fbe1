package worktree

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/markers"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// Carried is a change as it is on another base.
type Carried struct {
	// Tree has markers where there are conflicts.
	Tree string
	// Markers are how the lines that mark those begin. There are none if the change merged cleanly.
	Markers []string
	// Conflicts lists the paths that did not merge. InNote has those of them that can hold no markers.
	Conflicts, InNote []string
}

// PortableChange returns the part of the change to tree that a rebase moves. That leaves out edits
// to masked files, which stay as they are. It refuses edits inside a submodule, which git cannot merge.
func (w *Worktree) PortableChange(ctx context.Context, tree string) (JudgedChange, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return JudgedChange{}, err
	}
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return JudgedChange{}, err
	}
	for _, d := range deltas {
		if base.inSubmodule(d.path) {
			return JudgedChange{}, fault.Input("lane %s has changed %s, inside a submodule, and that cannot be moved to another base", w.laneID(), quote.Name(d.path)).
				Hint("undo that in %s", w.Path())
		}
	}
	return w.OwnChange(ctx, tree)
}

// Carry merges a change into the commit onto. It changes no file.
//
// earlier has the trees of the change's earlier versions, newest first. If the person has
// taken one of them into onto, only what the lane has done since is merged.
func (w *Worktree) Carry(ctx context.Context, change JudgedChange, earlier []string, onto string) (Carried, error) {
	g := w.hostGit()
	from, err := w.takenVersion(ctx, change.Base, earlier, onto)
	if err != nil {
		return Carried{}, err
	}
	merged, err := g.MergeTrees(ctx, from, change.Tree, onto)
	if err != nil || len(merged.Conflicts) == 0 {
		return Carried{Tree: merged.Tree}, err
	}
	labelled, err := markers.Label(ctx, g, merged, w.Branch)
	if err != nil {
		return Carried{}, err
	}
	tree, err := w.treeWith(ctx, merged.Tree, labelled.Entries)
	return Carried{Tree: tree, Markers: labelled.Lines, Conflicts: merged.Conflicts, InNote: labelled.InNote}, err
}

// takenVersion returns the first of trees whose change from base is all in onto, or else base.
func (w *Worktree) takenVersion(ctx context.Context, base string, trees []string, onto string) (string, error) {
	ontoTree, err := w.hostGit().Lookup(ctx, onto+"^{tree}")
	if err != nil {
		return "", err
	}
	for _, tree := range trees {
		merged, err := w.hostGit().MergeTrees(ctx, base, onto, tree)
		if err == nil && len(merged.Conflicts) == 0 && merged.Tree == ontoTree {
			return tree, nil
		}
	}
	return base, context.Cause(ctx) // one that git has pruned is passed over
}

// FilesWithMarkers lists the changed files of tree that have a line which begins with one of lines, sorted.
func (w *Worktree) FilesWithMarkers(ctx context.Context, tree string, lines []string) ([]string, error) {
	_, changed, err := w.changedFilesAlone(ctx, w.Base, tree)
	if err != nil {
		return nil, err
	}
	found, err := markers.Find(ctx, w.hostGit(), changed, lines)
	return slices.Sorted(maps.Keys(found)), err
}

// NewMarkers returns the markers that a git command has left in the worktree, on its way to base. It passes over those
// that base has, or judged, the tree of an earlier verdict or "". A test of a merge tool may well have some.
func (w *Worktree) NewMarkers(ctx context.Context, base, judged string) ([]string, error) {
	evidence, err := w.Evidence(ctx)
	if err != nil {
		return nil, err
	}
	inBase, now, err := w.changedFilesAlone(ctx, base, evidence.Tree)
	if err != nil {
		return nil, err
	}
	_, inJudged, err := w.changedFilesAlone(ctx, w.Base, cmp.Or(judged, w.Base))
	if err != nil {
		return nil, err
	}
	return markers.Added(ctx, w.hostGit(), now, inBase, inJudged)
}

// changedFilesAlone returns two trees that hold only the files in which tree differs from base: as they were, and as they are.
func (w *Worktree) changedFilesAlone(ctx context.Context, base, tree string) (before, after string, err error) {
	deltas, err := w.deltasOf(ctx, base, tree)
	if err != nil {
		return "", "", err
	}
	var was, is []git.Entry
	for _, d := range deltas {
		if git.IsRegular(d.from.mode) {
			was = append(was, d.from.entry(d.path))
		}
		if git.IsRegular(d.to.mode) {
			is = append(is, d.to.entry(d.path))
		}
	}
	empty, err := w.hostGit().WithStdinRecords(nil).Text(ctx, "mktree")
	if err != nil {
		return "", "", err
	}
	if before, err = w.treeWith(ctx, empty, was); err != nil {
		return "", "", err
	}
	after, err = w.treeWith(ctx, empty, is)
	return before, after, err
}
