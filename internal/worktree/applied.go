package worktree

import (
	"context"
	"os"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// JudgedChange identifies one lane's change, from its base commit to a tree.
type JudgedChange struct{ Branch, Base, Tree string }

// LaneID returns the id of the lane that made the change.
func (c JudgedChange) LaneID() string { return strings.TrimPrefix(c.Branch, "lane/") }

// OwnChange returns the lane's own change from its base to tree, without the edits to
// masked files, which never leave the lane.
func (w *Worktree) OwnChange(ctx context.Context, tree string) (JudgedChange, error) {
	tree, err := w.withoutPlaceholders(ctx, tree)
	return JudgedChange{w.Branch, w.Base, tree}, err
}

// IsApplied reports whether a change is in a checkout's files or in the history of
// its HEAD. The change comes from OwnChange or from StackedChanges.
//
// A file contains the change if merging the change into it would alter nothing.
// After an Apply, the file also counts if the person has since edited the changed
// lines, as long as one file still has most of its part. Standings gives the same answer for many lanes, and remembers it.
func (w *Worktree) IsApplied(ctx context.Context, change JudgedChange, in *gitrepo.Repo) (bool, error) {
	view, err := newView(ctx, in)
	if err != nil {
		return false, err
	}
	s, err := w.newSearch(ctx, change, view, nil)
	if err != nil {
		return false, err
	}
	base, err := w.loadBaseline()
	if err != nil {
		return false, err
	}
	commits, err := view.commitsBeyond(ctx, change.Base)
	if err != nil {
		return false, err
	}
	traced := len(s.found.Files) == 0
	for _, f := range s.found.Files {
		forms := []*finding{f}
		if change.Base != w.Base && !f.Revised {
			// A lane stacked between the change's lane and this one may have edited the
			// same lines again. So also accept the file as this lane's base has it.
			forms = append(forms, newFinding(git.Delta{Path: f.Path, From: f.From, To: base.version(f.Path)}))
		}
		anyTaken := false
		for _, form := range forms {
			taken, err := s.isTaken(ctx, form, commits)
			if err == nil && taken && !traced {
				traced, err = s.leavesTrace(ctx, form)
			}
			if err != nil {
				return false, err
			}
			anyTaken = anyTaken || taken
			if anyTaken && traced {
				break
			}
		}
		if !anyTaken {
			return false, nil
		}
	}
	return traced, nil
}

// match merges a delta into a version of its file, to see how they relate.
func (w *Worktree) match(ctx context.Context, d git.Delta, v git.Version) (match, error) {
	if v == d.To {
		return matchContains, nil
	}
	switch step, err := w.merge(ctx, d, v); {
	case err != nil:
		return matchLacks, err
	case step.conflict != "":
		return matchConflicts, nil
	case step.isNoOp():
		return matchContains, nil
	}
	return matchLacks, nil
}

func (w *Worktree) checkoutVersions(ctx context.Context, deltas []git.Delta, in *gitrepo.Repo) (map[string]git.Version, error) {
	checkout, err := os.OpenRoot(in.Root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	return w.currentVersions(ctx, deltas, checkout)
}
