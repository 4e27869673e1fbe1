package taken

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/taken/clues"
	"github.com/laneward/laneward/internal/worktree/taken/history"
)

// maxSearchedCommits bounds the commits that one search looks at. It takes the newest.
const maxSearchedCommits = 5000

// A search looks for one change in one checkout.
type search struct {
	lane    Lane
	change  Change
	view    *checkoutView
	applies []*ApplyRecord
	found   *findings

	// advance, unless it is nil, has all the commits that are new since the findings were made.
	advance *history.Advance
	// inHead has the commits that HEAD has beyond the base. It is nil until that is needed.
	inHead map[string]bool
	// watched lists the checkout's files that the answer depends on.
	watched []string
	// converted has the checkout's files as git would store them. It is nil until that is needed.
	converted map[string]git.Version
	// sinceApply has, by path, the versions that the person has committed since an apply.
	sinceApply map[*ApplyRecord]map[string][]git.Version
	// traced says that a file which was taken also leaves a trace.
	traced bool
	// altered has the apply records whose undone paths the search has altered.
	altered map[*ApplyRecord]bool
}

// newSearch goes on from earlier findings, unless those are nil or out of date.
func (l Lane) newSearch(ctx context.Context, change Change, view *checkoutView, earlier *findings) (s *search, err error) {
	s = &search{
		lane: l, change: change, view: view, applies: l.ApplyRecords(change), found: earlier,
		sinceApply: map[*ApplyRecord]map[string][]git.Version{}, altered: map[*ApplyRecord]bool{},
	}
	if earlier == nil || earlier.Base != change.Base || !slices.Equal(earlier.Applies, timesOf(s.applies)) {
		s.found, err = l.newFindings(ctx, change, s.applies)
	}
	return s, err
}

// run reports whether the change is not empty, all of it is taken, and it has left a trace.
// It brings s.found up to date.
func (s *search) run(ctx context.Context) (applied bool, err error) {
	applied = len(s.found.Files) > 0
	searchedFiles := 0
	for i, f := range s.found.Files {
		// Once the answer is no, the files still matter after an apply, to see which are undone.
		if !applied && len(s.applies) == 0 {
			break
		}
		commits, err := s.commitsToSearch(ctx, f, i < s.found.SearchedFiles)
		if err != nil {
			return false, err
		}
		taken, err := s.take(ctx, f, commits)
		if err != nil {
			return false, err
		}
		applied = applied && taken
		searchedFiles++
	}
	s.found.Searched, s.found.SearchedFiles = s.view.head, searchedFiles
	for apply := range s.altered {
		if err := apply.saveUndone(); err != nil {
			return false, err
		}
	}
	return applied && s.traced, nil
}

// commitsToSearch returns the commits that may have taken a delta unseen. If f names
// a commit that HEAD no longer has, it clears that.
func (s *search) commitsToSearch(ctx context.Context, f *finding, searchedBefore bool) ([]history.Commit, error) {
	switch {
	case searchedBefore && s.advance != nil:
		return s.advance.Commits, nil
	case searchedBefore && f.Commit == "":
		return s.view.commitsBeyond(ctx, s.change.Base, s.found.Searched)
	case s.inHead[f.Commit] && f.isCommittedAsIs():
		return nil, nil
	}
	commits, err := s.view.commitsBeyond(ctx, s.change.Base)
	if s.inHead == nil {
		s.inHead = make(map[string]bool, len(commits))
		for _, c := range commits {
			s.inHead[c.ID] = true
		}
	}
	if !s.inHead[f.Commit] {
		f.Commit, f.EditedTo = "", nil
	}
	return commits, err
}

// take is isTaken, and also sets s.traced.
func (s *search) take(ctx context.Context, f *finding, commits []history.Commit) (taken bool, err error) {
	taken, err = s.isTaken(ctx, f, commits)
	if err == nil && taken && !s.traced {
		s.traced, err = s.leavesTrace(ctx, f)
	}
	return taken, err
}

// isTaken reports whether one of the commits took a delta, or the checkout's file has it.
func (s *search) isTaken(ctx context.Context, f *finding, commits []history.Commit) (_ bool, err error) {
	if f.isCommittedAsIs() {
		return true, nil
	}
	if err := s.findCommit(ctx, f, commits[:min(len(commits), maxSearchedCommits)]); err != nil {
		return false, err
	}
	if f.Commit != "" {
		f.OnABranch = true
		return true, nil
	}

	s.watched = append(s.watched, f.Path)
	if stamp := s.view.fileStamp(f.Path); !stamp.Is(f.Stamp) {
		if f.OnDisk, err = s.matchOnDisk(ctx, f); err != nil {
			return false, err
		}
		f.Stamp = stamp
	}
	if err := s.noteUndone(ctx, f); err != nil {
		return false, err
	}
	return f.OnDisk == Contains || f.OnDisk == Conflicts && s.acceptsEdits(f), nil
}

// acceptsEdits reports whether other edits to the delta's lines count as having taken it.
func (s *search) acceptsEdits(f *finding) bool { return f.Revised || s.isStillApplied(f) }

// isStillApplied reports whether an apply had the delta, and has not been seen undone at its path.
func (s *search) isStillApplied(f *finding) bool {
	return f.Apply > 0 && !s.applies[f.Apply-1].Undone[f.Path]
}

// loadClues sets f.Clues, and has the view read the other versions.
func (s *search) loadClues(ctx context.Context, f *finding, others []git.Version) error {
	if f.Clues == nil {
		d := f.delta()
		if err := s.view.loadBlobs(ctx, s.lane.Files.Git(), []git.Version{d.From, d.To}); err != nil {
			return err
		}
		before := clues.LinesOf(nil)
		if d.From.Present() {
			before = s.view.blobs[d.From.OID]
		}
		f.Clues = clues.Of(before, s.view.blobs[d.To.OID])
	}
	return s.view.loadBlobs(ctx, s.lane.Files.Git(), others)
}
