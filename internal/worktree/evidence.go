package worktree

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Evidence is the difference between the worktree and the base.
type Evidence struct {
	Tree           string   // the base with that difference
	Changes        []Change // sorted by path
	Unjudged       []string // new directories that ignore themselves; not in Tree
	Ignored        []string // what the agent added under ignored names, in brief; not in Tree
	Placeholders   []string // the Changes that are to a masked file, or copy one; Diff leaves them out
	Added, Deleted int      // lines
	Fingerprint    string   // for Unchanged
}

// Change is one path that differs. A rename is a deletion and an addition.
type Change struct {
	Path string
	Kind string // "added", "modified" or "deleted"
}

// Evidence reads the worktree by the base's attributes, and ignores only what
// the base or the person does, so that nothing a lane writes can hide a change.
// What setup changed is left out. A path that git refuses to record is among
// the Changes, though Tree cannot hold it.
//
// It changes nothing in the worktree, and may run beside a lane and beside
// itself. Only with the container gone is the result of one moment.
func (w *Worktree) Evidence(ctx context.Context) (*Evidence, error) {
	if !fileio.Exists(w.Repo.CommonDir) {
		return nil, fault.Input("the lane's repository %s is gone", w.Repo.Root).Hint("if you moved it, run any laneward command in its new place; the lane's files are in %s", w.Path())
	}
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if loan := w.loadPreSetupState(); loan != nil {
		return &loan.Evidence, nil // nothing that setup does will alter it
	}
	s, err := w.scan(ctx, root, base)
	if err != nil {
		return nil, err
	}
	return w.evidenceOf(ctx, root, base, s)
}

func (w *Worktree) evidenceOf(ctx context.Context, root *os.Root, base *baseline, s *scanResult) (ev *Evidence, err error) {
	// Before the tree, so that an edit between the two cannot pass for part of it.
	ev = &Evidence{Unjudged: s.selfIgnoring, Fingerprint: s.fingerprint(ctx, root)}
	if ev.Ignored, err = s.listIgnored(ctx, root); err != nil {
		return nil, err
	}
	touched := make([]diskFile, len(s.changed))
	for i, f := range s.changed {
		touched[i] = f.diskFile
	}
	if ev.Tree, err = w.treeOfFiles(ctx, root, touched, s.deleted); err != nil {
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
		records, err := w.diffTree(ctx, ev.Tree, "--numstat")
		if err != nil {
			return nil, err
		}
		deltas, counts := parseDeltas(records)
		for _, d := range deltas {
			kinds[d.path] = d.kind()
			if base.touchesPlaceholder(d) {
				ev.Placeholders = append(ev.Placeholders, d.path)
			}
		}
		ev.addLineCounts(counts)
	}
	for _, name := range slices.Sorted(maps.Keys(kinds)) {
		ev.Changes = append(ev.Changes, Change{name, kinds[name]})
	}
	return ev, nil
}

func (ev *Evidence) addLineCounts(numstat []string) {
	for _, record := range numstat {
		f := strings.SplitN(record, "\t", 3)
		added, _ := strconv.Atoi(f[0]) // "-" for a binary file
		deleted, _ := strconv.Atoi(f[1])
		ev.Added += added
		ev.Deleted += deleted
	}
}

// Diff writes the patch from the base to tree, in the form that `git apply`
// takes. The patch holds the lane's bytes as they are, control sequences too.
// It leaves out Evidence.Placeholders, which would overwrite real values.
func (w *Worktree) Diff(ctx context.Context, tree string, out io.Writer, color bool) error {
	tree, err := w.withoutPlaceholders(ctx, tree)
	if err != nil {
		return err
	}
	when := "--color=never"
	if color {
		when = "--color=always"
	}
	return w.hostGit().Stream(ctx, out, "diff-tree", "--patch", "--binary", "--find-renames",
		"--no-ext-diff", "--no-textconv", when, "--end-of-options", w.Base, tree, "--")
}
