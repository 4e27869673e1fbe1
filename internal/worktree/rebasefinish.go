package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// FinishRebase puts in place what StageRebase has prepared. Base must be the new one by now. If it is
// interrupted, it can be called again. A file that is in the way and holds anything that the rebase
// did not merge, such as a later edit, goes to the quarantine, and is returned.
//
// It leaves the worktree lent, so that Reclaim checks it against the new base. Call DiscardStaged last.
func (w *Worktree) FinishRebase(ctx context.Context) (setAside []Hazard, err error) {
	next := w.staged(w.Base)
	var plan stagedRebase
	if err := readGob(next.hostPath(stagedRecord), &plan); err != nil {
		return nil, fmt.Errorf("read what is left of the rebase: %w", err)
	}
	root, err := w.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := os.WriteFile(w.hostPath(lentRecord), nil, 0o600); err != nil {
		return nil, err
	}
	if err := w.restoreWithheld(ctx, root); err != nil {
		return nil, err
	}
	mover := &fileMover{from: next.Path(), replaceable: plan.Replaceable, q: &quarantiner{w: w, root: root}}
	if err := mover.run(ctx, plan.Deletes, plan.Puts); err != nil {
		return mover.q.hazards, err
	}
	if err := w.moveRefs(ctx, next, plan.MoveBranch); err != nil {
		return mover.q.hazards, err
	}
	if err := w.takeRecords(next); err != nil {
		return mover.q.hazards, err
	}
	return mover.q.hazards, w.makeEmptySubmodules(root)
}

// A fileMover changes the files of a worktree to those of a staged one.
type fileMover struct {
	from        string
	replaceable map[string]fileState
	q           *quarantiner
}

func (m *fileMover) run(ctx context.Context, deletes, puts []string) error {
	for _, name := range deletes {
		if err := m.delete(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range puts {
		if err := m.put(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (m *fileMover) delete(ctx context.Context, name string) error {
	have, err := readState(ctx, m.q.root, name)
	if err != nil || have == (fileState{}) {
		return err
	}
	if have == m.replaceable[name] {
		err = m.q.root.Remove(name)
	} else {
		err = m.setAside(name)
	}
	fileio.PruneParents(m.q.root, name)
	return err
}

func (m *fileMover) put(ctx context.Context, name string) error {
	staged := filepath.Join(m.from, name)
	if !fileio.Exists(staged) {
		return nil // an earlier call has moved it
	}
	if err := m.clearWayTo(ctx, name); err != nil {
		return err
	}
	if err := m.q.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return os.Rename(staged, filepath.Join(m.q.root.Name(), name))
}

// clearWayTo leaves only directories above name, and nothing at name but a file that may be replaced.
func (m *fileMover) clearWayTo(ctx context.Context, name string) error {
	root := m.q.root
	for dir := range fileio.Parents(name) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return m.removeOrSetAside(dir)
		}
	}
	have, err := readState(ctx, root, name)
	if err != nil || have != (fileState{}) && have == m.replaceable[name] {
		return err
	}
	return m.removeOrSetAside(name)
}

// removeOrSetAside removes only what holds nothing: an empty directory, or an overlay's mark of a deletion.
func (m *fileMover) removeOrSetAside(name string) error {
	info, err := m.q.root.Lstat(name)
	if fileio.IsMissing(err) || err == nil && git.ModeOf(info) == "" && m.q.root.Remove(name) == nil {
		return nil
	}
	return m.setAside(name)
}

func (m *fileMover) setAside(name string) error {
	return m.q.moveOut(name, "was in the way of the new base, and is no part of the change that was merged", false)
}

// moveRefs keeps the new base from git gc, and with moveBranch puts the branch and the person's index on it.
func (w *Worktree) moveRefs(ctx context.Context, next *Worktree, moveBranch bool) error {
	w.clearStaleLocks(ctx, true)
	g := w.registrationGit().WithConfig("core.fsync", "reference,loose-object")
	kept, err := g.Lookup(ctx, w.baseRef())
	if err != nil {
		return err
	}
	keeper := w.Base
	if kept != "" && !w.Repo.InHistory(ctx, kept, w.Base) { // the earlier verdicts still need their bases
		if keeper, err = g.Commit(ctx, w.Base+"^{tree}", "The bases of "+w.Branch, w.Base, kept); err != nil {
			return err
		}
	}
	refs := fmt.Sprintf("update %s %s\n", w.baseRef(), keeper)
	if moveBranch {
		refs += fmt.Sprintf("update %s %s\n", w.branchRef(), w.Base)
	}
	if err := g.WithStdin(strings.NewReader(refs)).Run(ctx, "update-ref", "-m", "laneward: rebased", "--stdin"); err != nil {
		return err
	}
	admin := w.adminDir()
	if !moveBranch || admin == "" || !fileio.Exists(next.GitDir()) {
		return nil
	}
	copied := filepath.Join(admin, "index.rebased")
	if err := os.RemoveAll(copied); err != nil {
		return err
	}
	if err := fileio.CopyFile(filepath.Join(next.GitDir(), "index"), copied); err != nil {
		return err
	}
	return os.Rename(copied, filepath.Join(admin, "index"))
}

// takeRecords replaces the generated git directory, and the host's records of the base, with the staged ones.
func (w *Worktree) takeRecords(next *Worktree) error {
	names := []string{"git", "host/config", "host/shallow", "host/" + baselineRecord}
	inHost, err := os.ReadDir(next.hostPath(""))
	if err != nil {
		return err
	}
	for _, entry := range inHost {
		if strings.HasPrefix(entry.Name(), filepath.Dir(lfsStorageLink)) {
			names = append(names, "host/"+entry.Name())
		}
	}
	for _, name := range names {
		if err := replaceWith(filepath.Join(w.Dir, name), filepath.Join(next.Dir, name)); err != nil {
			return err
		}
	}
	alternates, err := os.ReadFile(next.alternatesFile())
	if err != nil {
		return err
	}
	return fileio.ReplaceFile(w.alternatesFile(), []byte(strings.ReplaceAll(string(alternates), next.Dir, w.Dir)))
}

// replaceWith renames staged to name, unless there is nothing at staged.
func replaceWith(name, staged string) error {
	info, err := os.Lstat(staged)
	if err != nil {
		return nil //nolint:nilerr // there is none, or an earlier call has moved it
	}
	if info.IsDir() {
		if err := dirtree.RemoveAll(name); err != nil {
			return err
		}
	}
	return os.Rename(staged, name)
}

// makeEmptySubmodules gives each submodule that the lane has no files of its directory, as a checkout has.
func (w *Worktree) makeEmptySubmodules(root *os.Root) error {
	base, err := w.loadBaseline()
	if err != nil {
		return err
	}
	for name, file := range base.Files {
		if file.Mode != git.ModeSubmodule || !isFreePath(root, name) {
			continue
		}
		if err := root.MkdirAll(name, 0o777); err != nil {
			return err
		}
	}
	return nil
}
