package worktree

import (
	"context"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/worktree/clues"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/history"
)

// JudgedChange identifies one lane's change, from its base commit to a tree.
type JudgedChange struct{ Branch, Base, Tree string }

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
// lines. Repo.Standings gives the same answer for many lanes, and remembers it.
func (w *Worktree) IsApplied(ctx context.Context, change JudgedChange, in *Repo) (bool, error) {
	view, err := in.view(ctx)
	if err != nil {
		return false, err
	}
	view.bases = []string{change.Base}
	s, err := w.newSearch(ctx, change, view, nil)
	if err != nil {
		return false, err
	}
	base, err := w.loadBaseline()
	if err != nil {
		return false, err
	}
	if err := s.start(ctx); err != nil {
		return false, err
	}
	for _, f := range s.found.Files {
		taken, err := s.isTaken(ctx, f, s.commits)
		if err == nil && !taken && change.Base != w.Base && !f.Revised {
			// A lane stacked between the change's lane and this one may have edited the
			// same lines again. So also accept the file as this lane's base has it.
			combined := delta{f.Path, f.delta().from, base.version(f.Path)}
			taken, err = s.isTaken(ctx, newFinding(combined), s.commits)
		}
		if err != nil || !taken {
			return false, err
		}
	}
	return true, nil
}

// maxSearchedCommits bounds the commits that one search looks at. It takes the newest.
const maxSearchedCommits = 5000

// A search looks for one change in one checkout.
type search struct {
	w       *Worktree
	change  JudgedChange
	view    *checkoutView
	applies []*applyRecord
	found   *findings

	// commits are those that HEAD has beyond the base, and inHead has their ids.
	commits []history.Commit
	inHead  map[string]bool
	// watched lists the checkout's files that the answer depends on.
	watched []string
	// converted has the checkout's files as git would store them. It is nil until that is needed.
	converted map[string]version
	// sinceApply has, by path, the versions that the person has committed since an apply.
	sinceApply map[*applyRecord]map[string][]version
	// altered has the apply records whose undone paths the search has altered.
	altered map[*applyRecord]bool
}

// newSearch goes on from earlier findings, unless those are nil or out of date.
func (w *Worktree) newSearch(ctx context.Context, change JudgedChange, view *checkoutView, earlier *findings) (s *search, err error) {
	s = &search{
		w: w, change: change, view: view, applies: w.applyRecords(change), found: earlier,
		sinceApply: map[*applyRecord]map[string][]version{}, altered: map[*applyRecord]bool{},
	}
	if earlier == nil || earlier.Base != change.Base || !slices.Equal(earlier.Applies, timesOf(s.applies)) {
		s.found, err = w.newFindings(ctx, change, s.applies)
	}
	return s, err
}

// start lists the commits to search.
func (s *search) start(ctx context.Context) (err error) {
	s.commits, err = s.view.commitsBeyond(ctx, s.change.Base)
	s.inHead = make(map[string]bool, len(s.commits))
	for _, c := range s.commits {
		s.inHead[c.ID] = true
	}
	return err
}

// run reports whether the change is not empty, and all of it is taken. It brings s.found up to date.
func (s *search) run(ctx context.Context) (applied bool, err error) {
	if err := s.start(ctx); err != nil {
		return false, err
	}
	unsearched, err := s.view.commitsBeyond(ctx, s.change.Base, s.found.Searched)
	if err != nil {
		return false, err
	}
	applied = len(s.found.Files) > 0
	searchedFiles := 0
	for i, f := range s.found.Files {
		// Once the answer is no, the files still matter after an apply, to see which are undone.
		if !applied && len(s.applies) == 0 {
			break
		}
		commits := s.commits
		if i < s.found.SearchedFiles && f.Commit == "" {
			commits = unsearched
		}
		taken, err := s.isTaken(ctx, f, commits)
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
	return applied, nil
}

// isTaken reports whether one of the commits took a delta, or the checkout's file has it.
func (s *search) isTaken(ctx context.Context, f *finding, commits []history.Commit) (_ bool, err error) {
	if s.inHead[f.Commit] {
		return true, nil
	}
	if f.Commit, err = s.findCommit(ctx, f, commits[:min(len(commits), maxSearchedCommits)]); err != nil {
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
	return f.OnDisk == matchContains || f.OnDisk == matchConflicts && s.acceptsEdits(f), nil
}

// acceptsEdits reports whether other edits to the delta's lines count as having taken it.
func (s *search) acceptsEdits(f *finding) bool { return f.Revised || s.isStillApplied(f) }

// isStillApplied reports whether an apply had the delta, and has not been seen undone at its path.
func (s *search) isStillApplied(f *finding) bool {
	return f.Apply > 0 && !s.applies[f.Apply-1].undone[f.Path]
}

// findCommit returns the one of the commits that took a delta, or "".
func (s *search) findCommit(ctx context.Context, f *finding, commits []history.Commit) (string, error) {
	if err := s.view.loadDiffs(ctx, s.w.hostGit(), commits); err != nil {
		return "", s.unlessPartial(ctx, err)
	}
	d := f.delta()
	var touching []string // oldest first
	var versions []version
	for _, c := range slices.Backward(commits) {
		edit, touched := s.view.diffs[c.ID][f.Path]
		if touched && edit.to == d.to {
			return c.ID, nil
		} else if touched {
			touching = append(touching, c.ID)
			versions = append(versions, edit.to)
		}
	}
	if len(touching) == 0 {
		return "", nil
	}
	if git.IsRegular(d.from.mode) && git.IsRegular(d.to.mode) {
		if err := s.loadClues(ctx, f, versions); s.unlessPartial(ctx, err) != nil {
			return "", err
		}
	}
	for _, id := range touching {
		took, err := s.commitTook(ctx, f, id)
		if took {
			return id, nil
		} else if s.unlessPartial(ctx, err) != nil {
			return "", err
		}
	}
	return "", nil
}

// unlessPartial drops an error in a partial clone, where what was never fetched just does not count.
func (s *search) unlessPartial(ctx context.Context, err error) error {
	if err != nil && ctx.Err() == nil && s.view.repo.isPartialClone() {
		return nil
	}
	return err
}

// commitTook reports whether a commit that edits the delta's file took the delta.
func (s *search) commitTook(ctx context.Context, f *finding, id string) (bool, error) {
	edit := s.view.diffs[id][f.Path]
	mayContain := f.Clues != nil && f.Clues.IsText && f.Clues.Fit(s.view.blobs[edit.to.oid])
	if !mayContain && !s.isStillApplied(f) {
		return false, nil
	}
	after, err := s.w.match(ctx, f.delta(), edit.to)
	switch {
	case err != nil:
		return false, err
	case after == matchContains:
		// A branch that is older than the lines which the lane deletes lacks them too, but took nothing.
		before, err := s.w.match(ctx, f.delta(), edit.from)
		return err == nil && before != matchContains, err
	case after == matchConflicts && s.isStillApplied(f):
		return s.w.Repo.isNewerThan(ctx, id, s.applies[f.Apply-1].tips)
	}
	return false, nil
}

// isNewerThan reports whether a commit is in the history of none of the tips.
func (r *Repo) isNewerThan(ctx context.Context, commit string, tips []string) (bool, error) {
	out, err := r.commonGit().WithStdin(revisionRange([]string{commit}, tips)).Text(ctx, "rev-list", "--max-count=1", "--ignore-missing", "--stdin")
	return out != "", err
}

// loadClues sets f.Clues, and has the view read the other versions.
func (s *search) loadClues(ctx context.Context, f *finding, others []version) error {
	if f.Clues == nil {
		d := f.delta()
		if err := s.view.loadBlobs(ctx, s.w.hostGit(), []version{d.from, d.to}); err != nil {
			return err
		}
		before := clues.LinesOf(nil)
		if d.from.present() {
			before = s.view.blobs[d.from.oid]
		}
		f.Clues = clues.Of(before, s.view.blobs[d.to.oid])
	}
	return s.view.loadBlobs(ctx, s.w.hostGit(), others)
}

// matchOnDisk compares the checkout's file with a delta. It asks git only if the
// file's id and its lines leave the answer open. It may say matchLacks for a file that
// conflicts, where that makes no difference.
func (s *search) matchOnDisk(ctx context.Context, f *finding) (match, error) {
	d := f.delta()
	raw, err := s.view.rawFile(ctx, f.Path, len(s.change.Base))
	if err != nil {
		return matchLacks, err
	}
	if raw.version == d.from || raw.version == d.to || !raw.version.present() {
		return s.w.match(ctx, d, raw.version)
	}
	if !d.to.present() && !s.acceptsEdits(f) {
		return matchLacks, nil
	}
	if err := s.loadClues(ctx, f, nil); err != nil {
		return matchLacks, err
	}
	switch {
	case s.isStillApplied(f) && f.Clues.FoundIn(raw.lines):
		return matchContains, nil
	case !s.acceptsEdits(f) && !f.Clues.Fit(raw.lines):
		return matchLacks, nil
	}
	if s.converted == nil {
		deltas := make([]delta, len(s.found.Files))
		for i, other := range s.found.Files {
			deltas[i] = other.delta()
		}
		if s.converted, err = s.w.checkoutVersions(ctx, deltas, s.view.repo); err != nil {
			return matchLacks, err
		}
	}
	return s.w.match(ctx, d, s.converted[f.Path])
}

// noteUndone notes in an apply's record that the checkout's file has lost the delta, or has it again.
func (s *search) noteUndone(ctx context.Context, f *finding) (err error) {
	if f.Apply == 0 || f.OnDisk == matchConflicts {
		return nil
	}
	apply := s.applies[f.Apply-1]
	undone := f.OnDisk == matchLacks
	if apply.elsewhere || apply.undone[f.Path] == undone {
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
	apply.undone[f.Path] = undone
	s.altered[apply] = true
	return nil
}

// isOnABranch reports whether a commit on any of the person's branches took a delta after its apply.
func (s *search) isOnABranch(ctx context.Context, f *finding, apply *applyRecord) (bool, error) {
	if s.sinceApply[apply] == nil {
		tips, err := s.view.repo.personTips(ctx)
		if err != nil {
			return false, err
		}
		if s.sinceApply[apply], err = s.w.committedVersions(ctx, tips, apply.tips); err != nil {
			return false, s.unlessPartial(ctx, err)
		}
	}
	return s.w.anyMatches(ctx, f.delta(), s.sinceApply[apply][f.Path], matchContains, matchConflicts), context.Cause(ctx)
}

// match merges a delta into a version of its file, to see how they relate.
func (w *Worktree) match(ctx context.Context, d delta, v version) (match, error) {
	if v == d.to {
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

func (w *Worktree) checkoutVersions(ctx context.Context, deltas []delta, in *Repo) (map[string]version, error) {
	checkout, err := os.OpenRoot(in.Root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	return w.currentVersions(ctx, deltas, checkout)
}
