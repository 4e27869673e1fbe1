// Package taken finds out whether the person has taken a lane's change: by an apply, by a
// merge or a squash, or by hand.
//
// Get a Lane from its worktree. Call RecordApply and RecordOverwrites after an apply, IsApplied to ask
// about one change, and Standings to ask about many lanes, again and again.
//
// # Files, by job
//
//	what an apply leaves behind     applyrecord
//	answers for many lanes          standing, view
//	looking for one change          search, findings, commits, files, trace
//	comparing versions of a file    versions
package taken

import (
	"context"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/taken/history"
)

// A Lane says where a lane's files are.
type Lane struct {
	Repo *gitrepo.Repo
	// Dir, Branch, Base and Cache are those of its worktree.
	Dir, Branch, Base, Cache string
	Files                    Files
}

// Files reads and merges the files of one lane.
type Files interface {
	// Git reads the lane's objects and the repository's. No container can reach its directory.
	Git() git.Client
	// Deltas returns how tree differs from a base commit.
	Deltas(ctx context.Context, base, tree string) ([]git.Delta, error)
	// OwnDeltas is Deltas without the edits to masked files, which never leave the lane.
	OwnDeltas(ctx context.Context, base, tree string) ([]git.Delta, error)
	// BaseVersion returns what the lane's base has at a path.
	BaseVersion(name string) (git.Version, error)
	// CheckoutVersions returns what a checkout has at the path of each delta, as git would store it.
	CheckoutVersions(ctx context.Context, deltas []git.Delta, in *gitrepo.Repo) (map[string]git.Version, error)
	// Match merges a delta into a version of its file, to see how they relate.
	Match(ctx context.Context, d git.Delta, v git.Version) (Match, error)
}

// A Match says how a version of a file relates to a delta.
type Match int

// The kinds of Match.
const (
	Lacks     Match = iota // merging the delta into it would alter it
	Contains               // merging would alter nothing
	Conflicts              // it has other edits to the same lines
)

// A Change is one lane's change, from its base commit to a tree.
type Change struct{ Branch, Base, Tree string }

// LaneID returns the id of the lane that made the change.
func (c Change) LaneID() string { return strings.TrimPrefix(c.Branch, "lane/") }

// IsApplied reports whether a change is in a checkout's files or in the history of
// its HEAD. The change is the lane's own, or that of a lane beneath its base.
//
// A file contains the change if merging the change into it would alter nothing.
// After an apply, the file also counts if the person has since edited the changed
// lines, as long as one file still has most of its part. Standings gives the same
// answer for many lanes, and remembers it.
func (l Lane) IsApplied(ctx context.Context, change Change, in *gitrepo.Repo) (bool, error) {
	view, err := newView(ctx, in)
	if err != nil {
		return false, err
	}
	s, err := l.newSearch(ctx, change, view, nil)
	if err != nil {
		return false, err
	}
	commits, err := view.commitsBeyond(ctx, change.Base)
	if err != nil {
		return false, err
	}
	for _, f := range s.found.Files {
		taken, err := s.take(ctx, f, commits)
		if err != nil {
			return false, err
		}
		isBeneathBase := change.Base != l.Base && !f.Revised
		if isBeneathBase && (!taken || !s.traced) {
			takenLater, err := s.takeAsInBase(ctx, f, commits)
			if err != nil {
				return false, err
			}
			taken = taken || takenLater
		}
		if !taken {
			return false, nil
		}
	}
	return s.traced || len(s.found.Files) == 0, nil
}

// takeAsInBase is take for the file as the lane's base has it. A lane between
// the change's lane and this one may have edited the same lines again.
func (s *search) takeAsInBase(ctx context.Context, f *finding, commits []history.Commit) (bool, error) {
	inBase, err := s.lane.Files.BaseVersion(f.Path)
	if err != nil {
		return false, err
	}
	return s.take(ctx, newFinding(git.Delta{Path: f.Path, From: f.From, To: inBase}), commits)
}
