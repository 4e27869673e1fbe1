package worktree

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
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
	// Taken says that the other base has the change, or an earlier version of it.
	Taken bool
	// Empty says that Tree is no different from the other base.
	Empty bool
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
		if base.inSubmodule(d.Path) {
			return JudgedChange{}, fault.Input("lane %s has changed %s, inside a submodule, and that cannot be moved to another base", w.laneID(), quote.Name(d.Path)).
				Hint("undo that in %s", w.Path())
		}
	}
	return w.OwnChange(ctx, tree)
}

// Carry merges a change into the commit onto. It changes no file.
//
// earlier has the change's earlier versions, newest first. If the person has
// taken one of them into onto, only what the lane has done since is merged.
func (w *Worktree) Carry(ctx context.Context, change JudgedChange, earlier []JudgedChange, onto string) (Carried, error) {
	g, done, err := w.mergingGit()
	if err != nil {
		return Carried{}, err
	}
	defer done()
	taken, err := w.takenVersion(ctx, g, change.Base, append([]JudgedChange{change}, earlier...), onto)
	if err != nil {
		return Carried{}, err
	}
	merged, err := g.MergeTrees(ctx, cmp.Or(taken, change.Base), change.Tree, onto)
	if err != nil {
		return Carried{}, err
	}
	carried := Carried{Tree: merged.Tree, Conflicts: merged.Conflicts, Taken: taken != ""}
	if len(merged.Conflicts) == 0 {
		ontoTree, err := g.Lookup(ctx, onto+"^{tree}")
		carried.Empty = merged.Tree == ontoTree
		return carried, err
	}
	labelled, err := markers.Label(ctx, w.hostGit(), merged, w.Branch)
	if err != nil {
		return Carried{}, err
	}
	carried.Markers, carried.InNote = labelled.Lines, labelled.InNote
	carried.Tree, err = w.treeWith(ctx, merged.Tree, labelled.Entries)
	return carried, err
}

// mergingGit returns hostGit with the base's attributes, which can say how a file is merged.
func (w *Worktree) mergingGit() (g git.Client, done func(), err error) {
	base, err := w.loadBaseline()
	if err != nil {
		return g, nil, err
	}
	dir, remove, err := w.tempDir()
	if err != nil {
		return g, nil, err
	}
	if err := fileio.WriteFiles(dir, base.Attributes); err != nil {
		remove()
		return g, nil, err
	}
	return w.hostGit().WithWorkTree(dir), remove, nil
}

// takenVersion returns the version that onto has taken, as a tree on base, or "" if it has none. If it has
// several, as when a revision only took something out, the one that is closest to onto was taken.
func (w *Worktree) takenVersion(ctx context.Context, g git.Client, base string, versions []JudgedChange, onto string) (taken string, err error) {
	trees, err := g.Text(ctx, "rev-parse", base+"^{tree}", onto+"^{tree}")
	if err != nil {
		return "", err
	}
	baseTree, ontoTree, _ := strings.Cut(trees, "\n")
	// merge gives "" for a conflict, and for a version that git gc has pruned a part of.
	merge := func(base, ours, theirs string) string {
		merged, err := g.MergeTrees(ctx, base, ours, theirs)
		if err != nil || len(merged.Conflicts) > 0 {
			return ""
		}
		return merged.Tree
	}
	closest := math.MaxInt
	for _, version := range versions {
		tree := version.Tree
		if version.Base != base {
			tree = merge(version.Base, tree, base)
		}
		if tree == "" || tree == baseTree {
			continue
		}
		merged := merge(base, onto, tree)
		isTaken := merged == ontoTree
		if merged == "" { // the person may have committed it, and edited those lines before or since
			isTaken, _ = w.isCommittedIn(ctx, JudgedChange{Branch: w.Branch, Base: base, Tree: tree}, onto)
		}
		if !isTaken {
			continue
		}
		distance, err := w.distance(ctx, tree, ontoTree)
		if err != nil {
			return "", err
		}
		if distance < closest {
			taken, closest = tree, distance
		}
	}
	return taken, context.Cause(ctx)
}

// distance counts the files and the lines in which two trees differ.
func (w *Worktree) distance(ctx context.Context, a, b string) (count int, err error) {
	records, err := w.hostGit().List(ctx, "diff-tree", "-r", "-z", "--numstat", "--no-renames", a, b, "--")
	for _, record := range records {
		var added, deleted int
		_, _ = fmt.Sscan(record, &added, &deleted) // a binary file has no counts
		count += 1 + added + deleted
	}
	return count, err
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

// NewMarkers returns the markers that a git command has left in tree, on its way to base. It passes over those
// that base has, or judged, the tree of an earlier verdict or "". A test of a merge tool may well have some.
func (w *Worktree) NewMarkers(ctx context.Context, tree, base, judged string) ([]string, error) {
	inBase, now, err := w.changedFilesAlone(ctx, base, tree)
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
		if git.IsRegular(d.From.Mode) {
			was = append(was, d.From.Entry(d.Path))
		}
		if git.IsRegular(d.To.Mode) {
			is = append(is, d.To.Entry(d.Path))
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
