package taken

import (
	"context"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/taken/clues"
)

// leavesTrace reports whether the person has something of a delta that isTaken has accepted.
//
// After an apply, isTaken accepts any other edit to the same lines. But the person may have thrown the
// change away and written their own, with no search in between. So one file, at least, must show the change.
func (s *search) leavesTrace(ctx context.Context, f *finding) (bool, error) {
	switch {
	case f.Revised:
		return false, nil // it is a step between two versions, and not part of the change
	case f.Commit == "" && f.OnDisk == Contains, f.isCommittedAsIs():
		return true, nil
	case f.Apply > 0 && s.applies[f.Apply-1].overwritten:
		return true, nil
	case f.Commit != "":
		if found, err := s.remainsIn(ctx, f, *f.EditedTo); found || err != nil {
			return found, err
		}
		s.watched = append(s.watched, f.Path)
		s.view.fileStamp(f.Path) // the view keeps it, from before the file is read
	}
	onDisk, err := s.convertedVersion(ctx, f)
	if err != nil {
		return false, err
	}
	return s.remainsIn(ctx, f, onDisk)
}

// remainsIn reports whether a version of a file has most of what the delta did to it.
func (s *search) remainsIn(ctx context.Context, f *finding, later git.Version) (bool, error) {
	if later == f.To {
		return true, nil
	}
	var files []git.Entry
	for _, version := range []git.Version{f.From, f.To, later} {
		if version.Present() && version.Mode != git.ModeSubmodule {
			files = append(files, version.Entry(f.Path))
		}
	}
	texts := map[string][]byte{}
	err := objstream.ReadBlobs(ctx, s.lane.Files.Git(), files, func(file git.Entry, content []byte) { texts[file.OID] = content })
	return err == nil && clues.Remains(texts[f.From.OID], texts[f.To.OID], texts[later.OID]), err
}
