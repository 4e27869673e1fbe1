package worktree

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/sighting"
)

// sightingRecord has what the last scan found. Only SeemsToMatch reads it.
const sightingRecord = "sighting"

// Judged is what a verdict says of the worktree. Tree is "" if the change was too large to judge.
type Judged struct {
	Tree, Fingerprint string
	Paths             int // the number of changed paths
}

// newFileSlack is by how many the new files must outnumber a verdict's paths before a scan
// gives up. It leaves room for files that no tree can hold.
const newFileSlack = 1000

var errOutgrown = errors.New("the change is far larger than the one that was judged")

// Matches reports whether the worktree is shown to be what was judged. It reads every
// file, as Evidence does, but makes a tree only if the fingerprints differ.
func (w *Worktree) Matches(ctx context.Context, judged Judged) bool {
	return w.scanAgainst(ctx, judged, nil)
}

// SeemsToMatch is a quick Matches for lists. It goes by the times of files and directories, and
// reads only those that have changed since the last scan. A lane can hide an edit from it.
func (w *Worktree) SeemsToMatch(ctx context.Context, judged Judged) bool {
	last := sighting.Load(w.hostPath(sightingRecord))
	stamper := fileio.NewStamper()
	if last == nil || !last.Records.Is(w.stampRecords(stamper)) {
		return w.Matches(ctx, judged)
	}
	root, err := w.openRoot()
	if err != nil {
		return false
	}
	defer root.Close()
	holds, renewed := last.Holds(ctx, root)
	answers := last.Result.Outgrown == "" || last.Result.Outgrown == judged.Tree
	if !holds || !answers || !last.Withheld.Is(stamper.OfTrees(w.withheldDir())) {
		return w.scanAgainst(ctx, judged, last)
	}
	if renewed {
		w.saveSighting(last)
	}
	return judged.is(last.Result)
}

func (j Judged) is(found sighting.Result) bool { return found.Outgrown == "" && found.Tree == j.Tree }

// scanAgainst does the work of Matches. It trusts the stamps of last, unless that is nil.
func (w *Worktree) scanAgainst(ctx context.Context, judged Judged, last *sighting.Sighting) bool {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return false
	}
	defer root.Close()
	if preSetup := w.loadPreSetupState(); preSetup != nil {
		return preSetup.Evidence.Tree == judged.Tree
	}
	s := &scanner{root: root, base: base}
	if judged.Tree != "" {
		s.maxNewFiles = judged.Paths + newFileSlack
	}
	trees := map[string]string{judged.Fingerprint: judged.Tree} // by fingerprint
	if last != nil {
		s.trusted = last.UnchangedFiles()
		trees[last.Result.Fingerprint] = last.Result.Tree
	}
	delete(trees, "")

	found := &s.sighting.Result
	switch _, err := w.runScanner(ctx, s); {
	case errors.Is(err, errOutgrown):
		found.Outgrown = judged.Tree
	case errors.Is(err, ErrTooLarge):
		// There is no tree, as in the verdict on such a change.
	case err != nil:
		return false
	default:
		found.Fingerprint = s.fingerprint(ctx, root)
		if found.Tree = trees[found.Fingerprint]; found.Tree == "" {
			if found.Tree, err = w.treeOfFiles(ctx, root, s.changedFiles(), s.deleted); err != nil {
				return false
			}
		}
	}
	w.saveSighting(&s.sighting)
	return judged.is(*found)
}

// saveSighting does nothing while a container has the worktree. A program in it may have a file mapped,
// and its further writes to that change no times.
func (w *Worktree) saveSighting(s *sighting.Sighting) {
	if !w.IsLent() {
		s.Save(w.hostPath(sightingRecord))
	}
}

// stampRecords returns one stamp for the records that a scan compares the files with.
func (w *Worktree) stampRecords(stamper fileio.Stamper) fileio.Stamp {
	return stamper.OfTrees(w.hostPath(baselineRecord), w.hostPath(setupRecord), w.hostPath(layersRecord))
}

// SightedTree returns the tree that the last Matches or SeemsToMatch found in the worktree, or "" if that is not known.
func (w *Worktree) SightedTree() string {
	last := sighting.Load(w.hostPath(sightingRecord))
	if last == nil || w.IsLent() {
		return ""
	}
	return last.Result.Tree
}
