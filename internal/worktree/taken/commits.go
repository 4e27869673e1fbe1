package taken

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/taken/history"
)

// findCommit notes in f the one of the commits that took its delta, if any did. A commit
// that has the delta as it is replaces one that has other edits to its lines.
func (s *search) findCommit(ctx context.Context, f *finding, commits []history.Commit) error {
	if err := s.view.loadDiffs(ctx, s.lane.Files.Git(), commits); err != nil {
		return s.unlessPartial(ctx, err)
	}
	d := f.delta()
	var touching []string // oldest first
	var versions []git.Version
	for _, c := range slices.Backward(commits) {
		edit, touched := s.view.diffs[c.ID][f.Path]
		if touched && edit.To == d.To {
			f.Commit, f.EditedTo = c.ID, nil
			return nil
		} else if touched {
			touching = append(touching, c.ID)
			versions = append(versions, edit.To)
		}
	}
	if len(touching) == 0 {
		return nil
	}
	if git.IsRegular(d.From.Mode) && git.IsRegular(d.To.Mode) {
		if err := s.loadClues(ctx, f, versions); s.unlessPartial(ctx, err) != nil {
			return err
		}
	}
	for _, id := range touching {
		if err := s.examineCommit(ctx, f, id); s.unlessPartial(ctx, err) != nil {
			return err
		}
		if f.isCommittedAsIs() {
			break
		}
	}
	return nil
}

// unlessPartial drops an error in a partial clone, where what was never fetched just does not count.
func (s *search) unlessPartial(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil && s.view.repo.IsPartialClone() {
		return nil
	}
	return err
}

// examineCommit notes in f a commit that edits the delta's file, if that took the delta.
func (s *search) examineCommit(ctx context.Context, f *finding, id string) error {
	edit := s.view.diffs[id][f.Path]
	mayContain := f.Clues != nil && f.Clues.IsText && f.Clues.Fit(s.view.blobs[edit.To.OID])
	mayHaveEdited := f.Commit == "" && s.isStillApplied(f)
	if !mayContain && !mayHaveEdited {
		return nil
	}
	after, err := s.lane.Files.Match(ctx, f.delta(), edit.To)
	switch {
	case err != nil:
		return err
	case after == Contains:
		// A branch that is older than the lines which the lane deletes lacks them too, but took nothing.
		before, err := s.lane.Files.Match(ctx, f.delta(), edit.From)
		if err == nil && before != Contains {
			f.Commit, f.EditedTo = id, nil
		}
		return err
	case after == Conflicts && mayHaveEdited:
		isNewer, err := isNewerThan(ctx, s.lane.Repo, id, s.applies[f.Apply-1].Tips)
		if isNewer {
			f.Commit, f.EditedTo = id, &edit.To
		}
		return err
	}
	return nil
}

// isNewerThan reports whether a commit is in the history of none of the tips.
func isNewerThan(ctx context.Context, r *gitrepo.Repo, commit string, tips []string) (bool, error) {
	out, err := r.CommonGit().WithStdinLines(revisionRange([]string{commit}, tips)).Text(ctx, "rev-list", "--max-count=1", "--ignore-missing", "--stdin")
	return out != "", err
}
