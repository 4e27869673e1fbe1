package worktree

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// A lane may be applied, revised, and applied again. The second apply then replaces
// what the first one left in the checkout, where it would otherwise conflict with that.

// appliedRecord has a line "BASE TREE" for each of the lane's latest applies, newest first. It outlasts a rebase.
const appliedRecord = "applied"

func (w *Worktree) appliedVersions() []string {
	text, _ := os.ReadFile(w.hostPath(appliedRecord)) // it may never have been applied
	return git.Lines(string(text))
}

// MarkApplied records that a checkout has been given the lane's change to tree. It
// ignores errors: without the record, an apply goes by the files' content alone.
func (w *Worktree) MarkApplied(ctx context.Context, tree string, into *gitrepo.Repo) {
	const most = 5
	w.Taken().RecordApply(ctx, tree, into)
	latest := w.Base + " " + tree
	earlier := slices.DeleteFunc(w.appliedVersions(), func(line string) bool { return line == latest })
	versions := append([]string{latest}, earlier[:min(len(earlier), most-1)]...)
	_ = fileio.ReplaceUnflushed(w.hostPath(appliedRecord), []byte(strings.Join(versions, "\n")))
}

// AppliedBefore returns the applied version of the lane's change that a checkout has, unless that is the
// change to tree. That is the latest, unless the person has thrown it away and so has more of an earlier one.
func (w *Worktree) AppliedBefore(ctx context.Context, tree string, in *gitrepo.Repo) (earlier JudgedChange, found bool) {
	mostFiles := -1
	for _, line := range w.appliedVersions() {
		base, applied, _ := strings.Cut(line, " ")
		if !git.IsOID(base) || !git.IsOID(applied) {
			continue
		}
		version := JudgedChange{Branch: w.Branch, Base: base, Tree: applied}
		files, err := w.countInCheckout(ctx, version, in)
		if err == nil && files > mostFiles { // git gc may have pruned it
			earlier, mostFiles = version, files
		}
	}
	isSame := earlier.Base == w.Base && earlier.Tree == tree
	return earlier, mostFiles >= 0 && !isSame
}

// countInCheckout counts the files that a checkout has exactly as a change leaves them.
func (w *Worktree) countInCheckout(ctx context.Context, change JudgedChange, in *gitrepo.Repo) (count int, err error) {
	deltas, err := w.deltasOf(ctx, change.Base, change.Tree)
	if err != nil {
		return 0, err
	}
	current, err := w.checkoutVersions(ctx, deltas, in)
	for _, d := range deltas {
		if current[d.Path] == d.To {
			count++
		}
	}
	return count, err
}

// deltasOfPatch returns what a patch changes, sorted by path. Where the checkout still has a
// change that the patch replaces, the delta starts from that.
func (w *Worktree) deltasOfPatch(ctx context.Context, base *baseline, p Patch, checkout *os.Root) ([]git.Delta, error) {
	from, err := w.changedVersions(ctx, p.From)
	if err != nil {
		return nil, err
	}
	to, err := w.changedVersions(ctx, p.To)
	if err != nil {
		return nil, err
	}
	at := func(versions map[string]git.Version, name string) git.Version {
		if v, changed := versions[name]; changed {
			return v
		}
		return base.version(name)
	}
	for _, replaced := range p.Replaces {
		left, err := w.stillInCheckout(ctx, replaced, checkout)
		if err != nil {
			return nil, err
		}
		for _, d := range left {
			step, err := w.merge(ctx, d, at(from, d.Path))
			if err != nil {
				return nil, err
			}
			if step.conflict == "" && !base.touchesPlaceholder(d) {
				from[d.Path] = step.want
			}
		}
	}

	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)
	var deltas []git.Delta
	for _, name := range slices.Compact(names) {
		if d := (git.Delta{Path: name, From: at(from, name), To: at(to, name)}); d.From != d.To {
			deltas = append(deltas, d)
		}
	}
	return deltas, nil
}

// stillInCheckout returns those deltas of a change that the checkout's files contain.
func (w *Worktree) stillInCheckout(ctx context.Context, change JudgedChange, checkout *os.Root) ([]git.Delta, error) {
	deltas, err := w.deltasOf(ctx, change.Base, change.Tree)
	if err != nil {
		return nil, err
	}
	current, err := w.currentVersions(ctx, deltas, checkout)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(deltas, func(d git.Delta) bool {
		addedAndEdited := !d.From.Present() && current[d.Path].Present()
		return !addedAndEdited && !w.Taken().Contains(ctx, d, current[d.Path])
	}), nil
}
