package worktree

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A lane may be applied, revised, and applied again. The second apply then replaces
// what the first one left in the checkout, where it would otherwise conflict with that.

// lastAppliedFile holds "BASE TREE" for the lane's latest apply. It is beside the
// directories that Create makes, so it outlasts a change of base, and goes with the lane.
func (w *Worktree) lastAppliedFile() string { return filepath.Join(w.Dir, "applied") }

// MarkApplied records that a checkout has been given the lane's change to tree. It
// ignores errors: without the record, an apply goes by the files' content alone.
func (w *Worktree) MarkApplied(ctx context.Context, tree string, into *Repo) {
	w.recordApply(ctx, tree, into)
	_ = fileio.ReplaceUnflushed(w.lastAppliedFile(), []byte(w.Base+" "+tree))
}

// AppliedBefore returns the version of the lane's change that was last applied, unless that is the change to tree.
func (w *Worktree) AppliedBefore(ctx context.Context, tree string) (earlier JudgedChange, found bool) {
	text, _ := os.ReadFile(w.lastAppliedFile()) // it may never have been applied
	base, applied, _ := strings.Cut(string(text), " ")
	if !git.IsOID(base) || !git.IsOID(applied) || base == w.Base && applied == tree {
		return JudgedChange{}, false
	}
	if _, err := w.diffTrees(ctx, base, applied); err != nil {
		return JudgedChange{}, false // git gc has pruned it
	}
	return JudgedChange{Branch: w.Branch, Base: base, Tree: applied}, true
}

// deltasOfPatch returns what a patch changes, sorted by path. Where the checkout still has a
// change that the patch replaces, the delta starts from that.
func (w *Worktree) deltasOfPatch(ctx context.Context, base *baseline, p Patch, checkout *os.Root) ([]delta, error) {
	from, err := w.changedVersions(ctx, p.From)
	if err != nil {
		return nil, err
	}
	to, err := w.changedVersions(ctx, p.To)
	if err != nil {
		return nil, err
	}
	at := func(versions map[string]version, name string) version {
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
			step, err := w.merge(ctx, d, at(from, d.path))
			if err != nil {
				return nil, err
			}
			if step.conflict == "" && !base.touchesPlaceholder(d) {
				from[d.path] = step.want
			}
		}
	}

	names := slices.AppendSeq(slices.Collect(maps.Keys(from)), maps.Keys(to))
	slices.Sort(names)
	var deltas []delta
	for _, name := range slices.Compact(names) {
		if d := (delta{name, at(from, name), at(to, name)}); d.from != d.to {
			deltas = append(deltas, d)
		}
	}
	return deltas, nil
}

// stillInCheckout returns those deltas of a change that the checkout's files contain.
func (w *Worktree) stillInCheckout(ctx context.Context, change JudgedChange, checkout *os.Root) ([]delta, error) {
	deltas, err := w.deltasOf(ctx, change.Base, change.Tree)
	if err != nil {
		return nil, err
	}
	current, err := w.currentVersions(ctx, deltas, checkout)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(deltas, func(d delta) bool {
		addedAndEdited := !d.from.present() && current[d.path].present()
		return !addedAndEdited && !w.contains(ctx, current[d.path], d)
	}), nil
}
