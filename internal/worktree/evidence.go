package worktree

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/diff"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/sighting"
)

// Evidence is the difference between the worktree and the base.
type Evidence struct {
	Tree           string   // the id of a git tree: the base with the change
	Changes        []Change // sorted by path
	Unjudged       []string // new directories that ignore themselves; not in Tree
	Ignored        []string // a summary of the ignored files that the agent added; not in Tree
	OutsideCone    []string // those of the ignored files that stand where the base has one outside the cone
	Placeholders   []string // the Changes that edit or copy a masked file; Diff leaves them out
	Renamed        int      // files; Changes has both paths of each
	Added, Deleted int      // lines, as Diff shows them
	Fingerprint    string   // for Unchanged
}

// Paths returns those of the Changes.
func (e *Evidence) Paths() (paths []string) {
	for _, change := range e.Changes {
		paths = append(paths, change.Path)
	}
	return paths
}

// Change is one path that differs. A rename is a deletion and an addition.
type Change struct {
	Path string
	Kind string // "added", "modified" or "deleted"
}

// Evidence returns the lane's change. Nothing that a lane writes can hide a
// change: files are converted by the base's attributes, and are ignored only if
// the base or the person ignores them. What setup changed is left out. A path that
// git refuses to record is listed in Changes, although Tree cannot hold it.
//
// Evidence does not modify the worktree, so it may run while a container does, and
// concurrently with itself. The result is a consistent snapshot only when no
// container is running.
func (w *Worktree) Evidence(ctx context.Context) (*Evidence, error) {
	if !fileio.Exists(w.Repo.CommonDir) {
		return nil, fault.Input("the lane's repository %s is gone", w.Repo.Root).Hint("if you moved it, run any laneward command in its new place; the lane's files are in %s", w.Path())
	}
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if preSetup := w.loadPreSetupState(); preSetup != nil {
		return &preSetup.Evidence, nil // setup is running, and cannot alter the change
	}
	s := &scanner{root: root, base: base}
	if _, err := w.runScanner(ctx, s); err != nil {
		if errors.Is(err, ErrTooLarge) {
			w.saveSighting(&s.sighting)
		}
		return nil, err
	}
	ev, err := w.evidenceOf(ctx, root, base, &s.scanResult)
	if err != nil {
		return nil, err
	}
	s.sighting.Result = sighting.Result{Tree: ev.Tree, Fingerprint: ev.Fingerprint}
	w.saveSighting(&s.sighting)
	return ev, nil
}

// evidenceOf builds the Evidence for a finished scan.
func (w *Worktree) evidenceOf(ctx context.Context, root *os.Root, base *baseline, s *scanResult) (ev *Evidence, err error) {
	// Take the fingerprint before making the tree. In the other order, an edit
	// between the two would be in the fingerprint but not in the tree, and Unchanged
	// would miss it.
	ev = &Evidence{Unjudged: s.selfIgnoring, Fingerprint: s.fingerprint(ctx, root)}
	if ev.Ignored, err = s.listIgnored(ctx, root); err != nil {
		return nil, err
	}
	ev.OutsideCone = s.listOutsideCone(ctx, root, base)
	if ev.Tree, err = w.treeOfFiles(ctx, root, s.changedFiles(), s.deleted); err != nil {
		return nil, err
	}

	kinds := make(map[string]string)
	for _, name := range s.nestedGit {
		kinds[name] = "added"
	}
	for _, f := range s.changed {
		if !base.Files[f.path].tracked() {
			kinds[f.path] = "added"
		}
	}
	if len(s.changed)+len(s.deleted) > 0 {
		from, err := w.baseOf(ctx, ev.Tree)
		if err != nil {
			return nil, err
		}
		deltas, err := w.deltasOf(ctx, from, ev.Tree)
		if err != nil {
			return nil, err
		}
		for _, d := range deltas {
			kinds[d.Path] = d.Kind()
			if base.touchesPlaceholder(d) {
				ev.Placeholders = append(ev.Placeholders, d.Path)
			}
		}
		if err := w.addTotals(ctx, ev, from); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		ev.Changes = append(ev.Changes, Change{name, kinds[name]})
	}
	return ev, nil
}

// addTotals counts the lines and renames of the patch that Diff writes. from is what baseOf gives for ev.Tree.
func (w *Worktree) addTotals(ctx context.Context, ev *Evidence, from string) (err error) {
	change := diff.Range{Git: w.hostGit(), From: from, To: ev.Tree}
	if len(ev.Placeholders) > 0 {
		if change, _, err = w.ChangeOf(ctx, Snapshot{w.Base, ev.Tree}); err != nil {
			return err
		}
	}
	files, err := change.Files(ctx)
	totals := diff.Sum(files)
	ev.Renamed, ev.Added, ev.Deleted = totals.Renamed, totals.Added, totals.Deleted
	return err
}
