package taken

import (
	"context"

	"github.com/laneward/laneward/internal/worktree/git"
)

// matchOnDisk compares the checkout's file with a delta. It asks git only if the
// file's id and its lines leave the answer open. It may say Lacks for a file that
// conflicts, where that makes no difference.
func (s *search) matchOnDisk(ctx context.Context, f *finding) (Match, error) {
	d := f.delta()
	raw, err := s.view.rawFile(ctx, f.Path, len(s.change.Base))
	if err != nil {
		return Lacks, err
	}
	if raw.version == d.From || raw.version == d.To || !raw.version.Present() {
		return s.matchVersion(ctx, f, raw.version)
	}
	if !d.To.Present() && !s.acceptsEdits(f) {
		return Lacks, nil
	}
	if err := s.loadClues(ctx, f, nil); err != nil {
		return Lacks, err
	}
	switch {
	case s.isStillApplied(f) && f.Clues.FoundIn(raw.lines):
		return Contains, nil
	case !s.acceptsEdits(f) && !f.Clues.Fit(raw.lines):
		return Lacks, nil
	}
	onDisk, err := s.convertedVersion(ctx, f)
	if err != nil {
		return Lacks, err
	}
	return s.matchVersion(ctx, f, onDisk)
}

// convertedVersion returns the checkout's file as git would store it.
func (s *search) convertedVersion(ctx context.Context, f *finding) (_ git.Version, err error) {
	if s.converted == nil {
		deltas := make([]git.Delta, len(s.found.Files))
		for i, other := range s.found.Files {
			deltas[i] = other.delta()
		}
		s.converted, err = s.lane.Files.CheckoutVersions(ctx, deltas, s.view.repo)
	}
	return s.converted[f.Path], err
}

// matchVersion compares a version of the checkout's file with a delta. A file that is as HEAD has it
// lacks the delta even if they conflict: it holds no edit of an apply, and HEAD's commits have been searched.
func (s *search) matchVersion(ctx context.Context, f *finding, onDisk git.Version) (Match, error) {
	found, err := s.lane.Files.Match(ctx, f.delta(), onDisk)
	if err != nil || found != Conflicts || f.Revised || !s.isStillApplied(f) || s.view.head == "" {
		return found, err
	}
	committed, err := s.lane.Files.Deltas(ctx, s.change.Base, s.view.head)
	if inHead, changed := git.VersionsAfter(committed)[f.Path]; changed && inHead == onDisk {
		return Lacks, nil
	}
	return found, s.unlessPartial(ctx, err)
}

// noteUndone notes in an apply's record that the checkout's file has lost the delta, or has it again.
func (s *search) noteUndone(ctx context.Context, f *finding) (err error) {
	isLanesCheckout := s.view.repo.Root == s.lane.Repo.Root
	if f.Apply == 0 || f.OnDisk == Conflicts || !isLanesCheckout {
		return nil
	}
	apply := s.applies[f.Apply-1]
	undone := f.OnDisk == Lacks
	if apply.elsewhere || apply.Undone[f.Path] == undone {
		return nil
	}
	if undone && !f.OnABranch {
		if f.OnABranch, err = s.isOnABranch(ctx, f, apply); err != nil {
			return err
		}
	}
	if undone && f.OnABranch {
		return nil // the person has only switched to another branch
	}
	apply.Undone[f.Path] = undone
	s.altered[apply] = true
	return nil
}

// isOnABranch reports whether a commit on any of the person's branches took a delta after its apply.
func (s *search) isOnABranch(ctx context.Context, f *finding, apply *ApplyRecord) (bool, error) {
	if s.sinceApply[apply] == nil {
		tips, err := s.view.repo.PersonTips(ctx)
		if err != nil {
			return false, err
		}
		if s.sinceApply[apply], err = s.lane.CommittedVersions(ctx, tips, apply.Tips); err != nil {
			return false, s.unlessPartial(ctx, err)
		}
	}
	return s.lane.AnyMatches(ctx, f.delta(), s.sinceApply[apply][f.Path], Contains, Conflicts), context.Cause(ctx)
}
