package worktree

import (
	"context"
	"io"
	"slices"

	"github.com/laneward/laneward/internal/worktree/diff"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A Snapshot is the lane's work at some time: a tree, and the base that the lane was on then.
type Snapshot struct{ Base, Tree string }

// Diff writes the patch from the base to tree, in the form that `git apply` takes.
// It does not escape the lane's bytes, so the patch may hold terminal control
// sequences. It leaves out Evidence.Placeholders, which would overwrite real
// values.
func (w *Worktree) Diff(ctx context.Context, tree string, out io.Writer, color bool) error {
	change, _, err := w.ChangeOf(ctx, Snapshot{w.Base, tree})
	if err != nil {
		return err
	}
	return change.Patch(ctx, out, color)
}

// ChangeOf returns the range from a snapshot's base to its tree. The range leaves out the
// paths that edit or copy a masked file, which ChangeOf returns as placeholders.
func (w *Worktree) ChangeOf(ctx context.Context, s Snapshot) (change diff.Range, placeholders []string, err error) {
	then := *w
	then.Base = s.Base
	change.Git = w.hostGit()
	if change.To, err = then.withoutPlaceholders(ctx, s.Tree); err != nil {
		return change, nil, err
	}
	if change.From, err = then.baseOf(ctx, change.To); err != nil {
		return change, nil, err
	}
	if change.To != s.Tree {
		placeholders, err = w.ChangedPaths(ctx, change.To, s.Tree)
	}
	return change, placeholders, err
}

// ChangeSince returns the range from an earlier snapshot to a later one, without placeholders.
//
// If the base has moved between them, the range starts from the earlier work as a rebase
// would carry it to the later base, so that the base's new commits do not show as the lane's.
// older has the versions before that work, for Carry. conflicts lists the files that do not
// merge. In those the range starts from the conflict's markers, and so shows how it was resolved.
func (w *Worktree) ChangeSince(ctx context.Context, earlier, later Snapshot, older []string) (since diff.Range, conflicts []string, err error) {
	first, _, err := w.ChangeOf(ctx, earlier)
	if err != nil {
		return since, nil, err
	}
	second, _, err := w.ChangeOf(ctx, later)
	if err != nil {
		return since, nil, err
	}
	since = diff.Range{Git: w.hostGit(), From: first.To, To: second.To}
	if earlier.Base != later.Base {
		var versions []JudgedChange
		for _, tree := range older {
			versions = append(versions, JudgedChange{Base: earlier.Base, Tree: tree})
		}
		carried, err := w.Carry(ctx, JudgedChange{Base: earlier.Base, Tree: first.To}, versions, later.Base)
		if err != nil {
			return since, nil, err
		}
		since.From, conflicts = carried.Tree, carried.Conflicts
	}
	if len(w.Submodules()) > 0 {
		then := *w
		then.Base = later.Base
		since, err = then.expandAlike(ctx, since)
	}
	return since, conflicts, err
}

// expandAlike rebuilds both trees of r with the same submodules expanded. Otherwise the first
// edit in a submodule would show all of its files as new.
func (w *Worktree) expandAlike(ctx context.Context, r diff.Range) (diff.Range, error) {
	fromEdits, err := w.editsTo(ctx, r.From)
	if err != nil {
		return r, err
	}
	toEdits, err := w.editsTo(ctx, r.To)
	if err != nil {
		return r, err
	}
	var paths []string
	for _, edit := range slices.Concat(fromEdits, toEdits) {
		paths = append(paths, edit.Path)
	}
	base, err := w.expandedBase(ctx, paths)
	if err != nil || base == w.Base {
		return r, err
	}
	if r.From, err = w.treeWith(ctx, base, fromEdits); err != nil {
		return r, err
	}
	r.To, err = w.treeWith(ctx, base, toEdits)
	return r, err
}

// editsTo returns the index entries that turn the base into tree.
func (w *Worktree) editsTo(ctx context.Context, tree string) ([]git.Entry, error) {
	deltas, err := w.deltasTo(ctx, tree)
	edits := make([]git.Entry, len(deltas))
	for i, d := range deltas {
		edits[i] = d.To.Entry(d.Path)
		if !d.To.Present() {
			edits[i].Mode, edits[i].OID = git.ModeAbsent, d.From.OID
		}
	}
	return edits, err
}

// Blobs returns two versions of a file, by the ids that a diff.File gives.
func (w *Worktree) Blobs(oldID, newID string) diff.Blobs {
	return diff.Blobs{Git: w.hostGit(), Old: oldID, New: newID}
}
