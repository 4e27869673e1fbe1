package worktree

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// A mergeStep is what must happen at one path of a checkout to apply the lane's
// change.
type mergeStep struct {
	path     string
	current  git.Version // in the checkout
	want     git.Version
	conflict string // why it cannot be done; completes a sentence that starts with the path
}

// isNoOp reports whether the checkout already has the wanted version.
func (s mergeStep) isNoOp() bool { return s.conflict == "" && s.current == s.want }

// planSteps merges the deltas with the files that a checkout has now.
func (w *Worktree) planSteps(ctx context.Context, deltas []git.Delta, checkout *os.Root) ([]mergeStep, error) {
	current, err := w.currentVersions(ctx, deltas, checkout)
	if err != nil {
		return nil, err
	}
	steps := make([]mergeStep, len(deltas))
	for i, d := range deltas {
		if steps[i], err = w.merge(ctx, d, current[d.Path]); err != nil {
			return nil, err
		}
	}
	return steps, nil
}

// currentVersions returns what a checkout has now at the path of each delta.
func (w *Worktree) currentVersions(ctx context.Context, deltas []git.Delta, checkout *os.Root) (map[string]git.Version, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, err
	}
	var changed []diskFile
	var deleted []string
	for _, d := range deltas {
		switch info, err := fileio.LstatNoSymlinks(checkout, d.Path); {
		case err == nil && git.ModeOf(info) != "":
			// Compare with the baseline before asking git. Git would report a change in
			// an untouched file that was committed before its attributes were set.
			f := newScannedFile(d.Path, info).diskFile
			if same, _ := base.isUnchanged(ctx, checkout, f); !same || !base.version(d.Path).Present() {
				changed = append(changed, f)
			}
		case err != nil && !fileio.IsMissing(err):
			return nil, fileio.ReadError(d.Path, err)
		default:
			deleted = append(deleted, d.Path)
		}
	}
	tree, err := w.treeOfFiles(ctx, checkout, changed, deleted)
	if err != nil {
		return nil, err
	}
	differing, err := w.changedVersions(ctx, tree)
	if err != nil {
		return nil, err
	}
	current := make(map[string]git.Version, len(deltas))
	for _, d := range deltas {
		now, ok := differing[d.Path]
		if !ok {
			now = base.version(d.Path)
		}
		current[d.Path] = now
	}
	return current, nil
}

// version returns what the base commit has at a path.
func (b *baseline) version(name string) git.Version {
	if o := b.Files[name]; o.tracked() {
		return git.Version{Mode: o.Mode, OID: o.OID}
	}
	return git.Version{}
}

// merge does a three-way merge of one delta with current, the checkout's version
// of the file.
func (w *Worktree) merge(ctx context.Context, d git.Delta, current git.Version) (mergeStep, error) {
	s := mergeStep{path: d.Path, current: current, want: d.To}
	switch {
	case d.From.Mode == git.ModeSubmodule:
		s.conflict = "is a submodule"
	case current == d.From, current == d.To:
		// The checkout has no edit of its own, so the lane's version wins.
	case !d.From.Present():
		s.conflict = "already exists"
	case !current.Present():
		s.conflict = "was changed in the lane and deleted here"
	case !d.To.Present():
		s.conflict = "was deleted in the lane and changed here"
	case !git.IsRegular(d.From.Mode) || !git.IsRegular(current.Mode) || !git.IsRegular(d.To.Mode):
		s.conflict = "was changed both in the lane and here"
	default:
		if d.To.Mode == d.From.Mode {
			s.want.Mode = current.Mode
		}
		var err error
		if s.want.OID, err = w.mergeText(ctx, current.OID, d.From.OID, d.To.OID); err != nil {
			return s, err
		}
		if s.want.OID == "" {
			s.conflict = "was changed both in the lane and here"
		}
	}
	return s, nil
}

// mergeText returns the blob that has both sides' changes, or "" if they conflict.
func (w *Worktree) mergeText(ctx context.Context, ours, base, theirs string) (string, error) {
	switch {
	case ours == base:
		return theirs, nil
	case theirs == base, theirs == ours:
		return ours, nil
	}
	tmp, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	g := w.hostGit()
	args := []string{"merge-file", "--stdout", "--quiet"}
	for _, oid := range []string{ours, base, theirs} {
		data, err := g.Blob(ctx, oid)
		if err != nil {
			return "", err
		}
		args = append(args, filepath.Join(tmp, oid))
		if err := os.WriteFile(filepath.Join(tmp, oid), data, 0o600); err != nil {
			return "", err
		}
	}
	var merged bytes.Buffer
	err = g.Stream(ctx, &merged, args...)
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.Exited() {
		return "", nil // conflicting lines, or binary files
	}
	if err != nil {
		return "", err
	}
	return g.WriteBlob(ctx, merged.Bytes())
}

// describeObstacle says what in the checkout would block a new file at name once
// the paths in deleting are gone. It returns "" if nothing would.
func describeObstacle(checkout *os.Root, name string, deleting map[string]bool) string {
	for dir := range fileio.Parents(name) {
		info, err := checkout.Lstat(dir)
		if err != nil || deleting[dir] {
			return ""
		}
		if !info.IsDir() {
			return "lies beneath " + quote.Name(dir) + ", which is not a directory here"
		}
		if _, err := checkout.Lstat(path.Join(dir, ".git")); err == nil {
			return "lies in the nested repository " + quote.Name(dir)
		}
	}
	if !fileio.EmptyAfterDeleting(checkout, name, deleting) {
		return "already exists"
	}
	return ""
}

// checkoutVersions is currentVersions for a checkout that is not open yet.
func (w *Worktree) checkoutVersions(ctx context.Context, deltas []git.Delta, in *gitrepo.Repo) (map[string]git.Version, error) {
	checkout, err := os.OpenRoot(in.Root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	return w.currentVersions(ctx, deltas, checkout)
}
