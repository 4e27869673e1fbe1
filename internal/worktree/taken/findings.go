package taken

import (
	"context"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/taken/clues"
)

// findings are what is known of one change in one checkout. They are stored with
// gob, so that the next search looks only at the commits and files that are new.
type findings struct {
	Base string
	// Applies has the times of the change's apply records. Findings for other records are of no use.
	Applies []int64
	Files   []*finding
	// Searched is a commit whose history has been searched for the first SearchedFiles of Files.
	Searched      string
	SearchedFiles int
}

// A finding is what is known of one delta.
type finding struct {
	Path     string
	From, To git.Version
	// Apply numbers, from 1, the latest apply record that has this delta. It is 0 if none has.
	Apply int
	// Revised says that From is not the base's version, but the one that the lane's last apply had.
	Revised bool
	// Clues is nil until they are needed.
	Clues *clues.Clues

	// Commit is one that took the delta. HEAD may no longer have it.
	Commit string
	// EditedTo is that commit's version of the file, if it has other edits to the delta's lines.
	EditedTo *git.Version
	// OnABranch says that a commit on one of the person's branches took the delta after its apply.
	OnABranch bool
	// OnDisk is how the checkout's file matches while it has that Stamp.
	OnDisk Match
	Stamp  fileio.Stamp
}

func newFinding(d git.Delta) *finding {
	return &finding{Path: d.Path, From: d.From, To: d.To}
}

func (f *finding) delta() git.Delta {
	return git.Delta{Path: f.Path, From: f.From, To: f.To}
}

// isCommittedAsIs reports whether f.Commit has the delta with no other edits to its lines.
func (f *finding) isCommittedAsIs() bool { return f.Commit != "" && f.EditedTo == nil }

func timesOf(applies []*ApplyRecord) (times []int64) {
	for _, apply := range applies {
		times = append(times, apply.at)
	}
	return times
}

// newFindings lists what a checkout must have for the change to count as applied. That is
// its deltas without those of masked files, and what it has altered since it was last applied.
func (l Lane) newFindings(ctx context.Context, change Change, applies []*ApplyRecord) (*findings, error) {
	deltas, err := l.Files.OwnDeltas(ctx, change.Base, change.Tree)
	if err != nil {
		return nil, err
	}
	found := &findings{Base: change.Base, Applies: timesOf(applies)}
	byDelta := make(map[git.Delta]*finding, len(deltas))
	for _, d := range deltas {
		byDelta[d] = newFinding(d)
		found.Files = append(found.Files, byDelta[d])
	}
	if len(deltas) == 0 {
		return found, nil
	}

	var lastApplied []git.Delta
	for i, apply := range applies {
		lastApplied = deltas
		if apply.Tree != change.Tree {
			// This fails for a tree that was removed with an earlier lane of the same id.
			lastApplied, _ = l.Files.Deltas(ctx, change.Base, apply.Tree)
		}
		for _, d := range lastApplied {
			if f := byDelta[d]; f != nil {
				f.Apply = i + 1
			}
		}
	}
	found.Files = append(found.Files, revisedSince(lastApplied, deltas)...)
	return found, context.Cause(ctx)
}

// revisedSince returns a finding for each applied file that the change now has in another
// version. Without them, a revision that only takes something out would count as applied already.
func revisedSince(applied, now []git.Delta) (revised []*finding) {
	wanted := make(map[string]git.Version, len(now))
	for _, d := range now {
		wanted[d.Path] = d.To
	}
	for _, d := range applied {
		to, changed := wanted[d.Path]
		if !changed {
			to = d.From
		}
		if to != d.To {
			f := newFinding(git.Delta{Path: d.Path, From: d.To, To: to})
			f.Revised = true
			revised = append(revised, f)
		}
	}
	return revised
}
