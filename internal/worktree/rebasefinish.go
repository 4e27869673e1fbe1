package worktree

import (
	"context"
	"fmt"
	"os"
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
	if err := fileio.ReadGob(next.hostPath(stagedRecord), &plan); err != nil {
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
	const why = "was in the way of the new base, and is no part of the change that was merged"
	mover := &fileMover{from: next.Path(), replaceable: plan.Replaceable, q: &quarantiner{w: w, root: root}, why: why}
	if err := mover.run(ctx, plan.Deletes, plan.Puts); err != nil {
		return mover.q.hazards, err
	}
	setAside = mover.q.hazards
	w.clearStaleLocks(ctx, true)
	if err := w.keepBase(ctx); err != nil {
		return setAside, err
	}
	if plan.Tip != "" {
		later, err := w.moveBranch(ctx, plan.Tip)
		setAside = append(setAside, later...)
		if err != nil {
			return setAside, err
		}
		if err := w.takeIndex(next); err != nil {
			return setAside, err
		}
	}
	if err := w.takeRecords(next); err != nil {
		return setAside, err
	}
	return setAside, w.makeEmptySubmodules(root)
}

// keepBase keeps the new base from git gc.
func (w *Worktree) keepBase(ctx context.Context) error {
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
	return g.Run(ctx, "update-ref", w.baseRef(), keeper)
}

// moveBranch moves the branch from tip to the base. If the person has committed on it since the rebase was cut short, those commits get a branch of their own.
func (w *Worktree) moveBranch(ctx context.Context, tip string) (later []Hazard, err error) {
	g := w.registrationGit()
	now, err := g.Lookup(ctx, w.branchRef())
	if err != nil {
		return nil, err
	}
	if now != "" && now != tip && now != w.Base {
		branch := fmt.Sprintf("%s-%.8s", w.Branch, now)
		if err := g.Run(ctx, "update-ref", "refs/heads/"+branch, now); err != nil {
			return nil, err
		}
		later = []Hazard{{Path: w.Branch, Why: "has commits from after its rebase was cut short", MovedTo: "the branch " + branch}}
	}
	return later, g.Run(ctx, "update-ref", "-m", "laneward: rebased", w.branchRef(), w.Base)
}

// takeIndex gives the person's git the index of the new base.
func (w *Worktree) takeIndex(next *Worktree) error {
	admin := w.adminDir()
	if admin == "" || !fileio.Exists(next.GitDir()) {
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
