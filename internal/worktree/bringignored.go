package worktree

import (
	"context"
	"maps"
	"slices"
)

// Ignored files are no part of a change, but may be an agent's work all the same. So those that
// Keep would save come home from a pod too, in a tree of their own.

// broughtIgnoredRecord has the states of the files that BringIgnored has written.
const broughtIgnoredRecord = "brought-ignored"

// TreeOfIgnored returns a tree of the base with the worktree's small ignored files, or "" if there are none.
// It is for a pod, whose worktree holds no secret of the person's.
func (w *Worktree) TreeOfIgnored(ctx context.Context) (string, error) {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return "", err
	}
	defer root.Close()
	s, err := w.scanUnlimited(ctx, root, base)
	if err != nil {
		return "", err
	}
	noSecrets := KeepOptions{IsCredentialFile: func(string) bool { return false }, HoldsSecret: func([]byte) bool { return false }}
	picked := s.pickIgnoredToKeep(ctx, root, base, noSecrets, new(Kept))
	if len(picked) == 0 {
		return "", nil
	}
	return w.treeOfFiles(ctx, root, picked, nil)
}

// BringIgnored writes the files that a tree from TreeOfIgnored adds to the base. Whatever of the person's is
// in the way goes to the quarantine. It does not check that they are ignored: call BringTo next, which sets aside any that is not.
func (w *Worktree) BringIgnored(ctx context.Context, tree string) (setAside []Hazard, err error) {
	if setAside, err = w.Reclaim(ctx); err != nil { // an interrupted call leaves it lent
		return setAside, err
	}
	b := &bringer{w: w, setAside: setAside}
	if b.base, err = w.loadBaseline(); err != nil {
		return setAside, err
	}
	added, err := w.changedVersions(ctx, tree)
	if err != nil {
		return setAside, err
	}
	plan := &bringPlan{replaceable: map[string]fileState{}}
	w.loadRecord(broughtIgnoredRecord, &plan.replaceable)
	for _, name := range slices.Sorted(maps.Keys(added)) {
		if _, inBase := b.base.Files[name]; !inBase && !b.base.isOutside(name) {
			plan.put(name, added[name])
		}
	}
	if _, err := b.write(ctx, plan); err != nil {
		return b.setAside, err
	}
	return b.setAside, w.recordBroughtIgnored(ctx, plan)
}

func (w *Worktree) recordBroughtIgnored(ctx context.Context, plan *bringPlan) error {
	root, err := w.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range plan.puts() {
		if plan.replaceable[name], err = readState(ctx, root, name); err != nil {
			return err
		}
	}
	return w.storeRecord(broughtIgnoredRecord, plan.replaceable)
}
