package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
	"github.com/laneward/laneward/internal/worktree/taken"
)

// Unsaved returns a sentence for each kind of thing that Remove would lose.
func (w *Worktree) Unsaved(ctx context.Context) ([]string, error) {
	var lost []string
	if quarantined, _ := os.ReadDir(w.quarantineDir()); len(quarantined) > 0 {
		lost = append(lost, "what was moved aside is in "+w.quarantineDir())
	}
	if !fileio.Exists(w.Repo.CommonDir) {
		if w.hasFiles() {
			lost = append(lost, fmt.Sprintf("the repository is gone, so %s may be the only copy of its files", w.Path()))
		}
		return lost, nil
	}

	tips, err := w.laneTips(ctx)
	if err != nil {
		return nil, err
	}
	commits, err := w.unmergedCommits(ctx, tips)
	if err != nil {
		return nil, err
	}
	if len(commits) > 0 && !w.isSquashMerged(ctx, tips) {
		lost = append(lost, "no other branch or tag holds "+quote.List(commits))
	}
	if !w.hasFiles() {
		return lost, nil
	}
	switch names, err := w.uncommittedFiles(ctx, tips); {
	case errors.Is(err, ErrTooLarge):
		lost = append(lost, fmt.Sprintf("%s has uncommitted changes (%v)", w.Path(), err))
	case err != nil:
		return nil, err
	case len(names) > 0:
		lost = append(lost, "there are uncommitted changes to "+quote.List(names))
	}
	return lost, nil
}

// hasFiles reports whether the worktree and its baseline exist.
func (w *Worktree) hasFiles() bool {
	return fileio.Exists(w.Path()) && fileio.Exists(w.hostPath(baselineRecord))
}

// laneTips returns the commits of the lane's branch and of the worktree's HEAD.
func (w *Worktree) laneTips(ctx context.Context) ([]string, error) {
	branch, err := w.Repo.CommonGit().Lookup(ctx, w.branchRef())
	var head string
	if admin := w.adminDir(); admin != "" && err == nil {
		head, err = git.Client{GitDir: admin}.Lookup(ctx, "HEAD")
	}
	return slices.Compact(strings.Fields(branch + " " + head)), err
}

// unmergedCommits describes the commits that are reachable only from tips.
func (w *Worktree) unmergedCommits(ctx context.Context, tips []string) ([]string, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	// Laneward's own refs do not count, since they are deleted sooner or later.
	others := []string{"--not", "--exclude=" + w.branchRef(), "--exclude=refs/laneward/*", "--glob=refs/*"}
	args := slices.Concat([]string{"rev-list", "--oneline", "--no-color"}, tips, others)
	if w.Stacked {
		args = append(args, w.Base)
	}
	// The person's own HEAD may be detached, and its checkout may be gone.
	if head, _ := w.Repo.CheckoutGit().Lookup(ctx, "HEAD"); head != "" && w.Repo.Root != fileio.RealPath(w.Path()) {
		args = append(args, head)
	}
	out, err := w.Repo.CommonGit().Text(ctx, append(args, "--")...)
	var commits []string
	for _, line := range git.Lines(out) {
		id, subject, _ := strings.Cut(line, " ")
		commits = append(commits, fmt.Sprintf("commit %s (%s)", id, quote.Name(subject)))
	}
	return commits, err
}

// isSquashMerged reports whether the person's branches contain every change of the
// tips, as they do after a squash merge or a cherry-pick.
func (w *Worktree) isSquashMerged(ctx context.Context, tips []string) bool {
	personTips, err := w.Repo.PersonTips(ctx)
	if err != nil {
		return false
	}
	committed, err := w.Taken().CommittedVersions(ctx, personTips, []string{w.Base})
	if err != nil {
		return false
	}
	for _, tip := range tips {
		deltas, err := w.deltasTo(ctx, tip)
		if err != nil || len(deltas) == 0 {
			return false
		}
		for _, d := range deltas {
			if !w.Taken().AnyContains(ctx, d, committed[d.Path]) {
				return false
			}
		}
	}
	return true
}

// uncommittedFiles returns the quoted names of the changed files that are neither
// committed in the lane nor taken over by the person.
func (w *Worktree) uncommittedFiles(ctx context.Context, tips []string) ([]string, error) {
	ev, err := w.Evidence(ctx)
	if err != nil {
		return nil, err
	}
	deltas, err := w.deltasTo(ctx, ev.Tree)
	if err != nil {
		return nil, err
	}
	names, err := w.onlyStaged(ctx, deltas)
	if err != nil || len(ev.Changes) == 0 {
		return names, err
	}
	saved := make(map[string]bool)
	for _, tip := range tips {
		committed, err := w.changedVersions(ctx, tip)
		if err != nil {
			return nil, err
		}
		for _, d := range deltas {
			if v, ok := committed[d.Path]; ok && v == d.To {
				saved[d.Path] = true
			}
		}
	}
	deltas = slices.DeleteFunc(deltas, func(d git.Delta) bool { return saved[d.Path] })
	if err := w.markTakenByPerson(ctx, deltas, saved); err != nil {
		return nil, err
	}
	for _, c := range ev.Changes {
		if !saved[c.Path] {
			names = append(names, quote.Name(c.Path))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// markTakenByPerson sets saved for the deltas that the person has in the checkout
// or on a branch. It is less strict than IsApplied: once they have applied the
// change and committed part of it, all of it counts, because they chose to leave
// out the rest.
func (w *Worktree) markTakenByPerson(ctx context.Context, deltas []git.Delta, saved map[string]bool) error {
	if len(deltas) == 0 {
		return nil
	}
	personTips, err := w.Repo.PersonTips(ctx)
	if err != nil {
		return err
	}
	applies := w.pastApplies(ctx)
	for _, apply := range applies {
		committed, err := w.Taken().CommittedVersions(ctx, personTips, apply.record.Tips)
		if err != nil {
			return err
		}
		if apply.isPartlyCommitted(committed) {
			for _, d := range deltas {
				saved[d.Path] = saved[d.Path] || apply.deltas[d]
			}
		}
	}

	committed, err := w.Taken().CommittedVersions(ctx, personTips, []string{w.Base})
	if err != nil {
		return err
	}
	current, err := w.checkoutVersions(ctx, deltas, w.Repo)
	if err != nil && fileio.Exists(w.Repo.Root) {
		return err
	}
	for _, d := range deltas {
		if now, known := current[d.Path]; known && !saved[d.Path] {
			wasApplied := slices.ContainsFunc(applies, func(a pastApply) bool { return a.deltas[d] && !a.record.Undone[d.Path] })
			saved[d.Path] = w.Taken().Contains(ctx, d, now) || wasApplied && w.Taken().AnyMatches(ctx, d, []git.Version{now}, taken.Conflicts)
		}
		saved[d.Path] = saved[d.Path] || w.Taken().AnyContains(ctx, d, committed[d.Path])
	}
	return nil
}

// A pastApply is an Apply of this lane, with the deltas that it had.
type pastApply struct {
	record *taken.ApplyRecord
	deltas map[git.Delta]bool
}

func (w *Worktree) pastApplies(ctx context.Context) (applies []pastApply) {
	for _, record := range w.Taken().ApplyRecords(JudgedChange{Branch: w.Branch, Base: w.Base}) {
		deltas, err := w.deltasTo(ctx, record.Tree)
		if err != nil {
			continue // the tree was removed with an earlier lane of the same id
		}
		apply := pastApply{record: record, deltas: map[git.Delta]bool{}}
		for _, d := range deltas {
			apply.deltas[d] = true
		}
		applies = append(applies, apply)
	}
	return applies
}

// isPartlyCommitted reports whether later commits changed a file in which the apply
// was not undone, or hold one of its files under another name.
func (a pastApply) isPartlyCommitted(committed map[string][]git.Version) bool {
	contents := make(map[git.Version]bool)
	for _, versions := range committed {
		for _, v := range versions {
			contents[v] = v.Present()
		}
	}
	for d := range a.deltas {
		if len(committed[d.Path]) > 0 && !a.record.Undone[d.Path] || contents[d.To] {
			return true
		}
	}
	return false
}

// onlyStaged returns the quoted names of the files that the person has staged in
// the worktree in a version that is not among the deltas, so that only the index
// holds it.
func (w *Worktree) onlyStaged(ctx context.Context, deltas []git.Delta) (names []string, err error) {
	g := git.Client{GitDir: w.adminDir()}
	if g.GitDir == "" {
		return nil, nil
	}
	head, err := g.Lookup(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	records, err := g.List(ctx, "diff-index", "--cached", "--ita-invisible-in-index", "-z", "--raw", "--no-renames", cmp.Or(head, w.Base), "--")
	staged, _ := git.ParseDeltas(records)
	onDisk := make(map[string]git.Version, len(deltas))
	for _, d := range deltas {
		onDisk[d.Path] = d.To
	}
	for _, d := range staged {
		if d.To.Present() && d.To != onDisk[d.Path] {
			names = append(names, quote.Name(d.Path))
		}
	}
	return names, err
}
