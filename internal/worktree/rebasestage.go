package worktree

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A worktree moves to another base in two parts. StageRebase makes a whole lane on that base
// beside this one, and changes nothing else. The caller then records the new base, and
// FinishRebase renames into place the files that differ. So the worktree stays the same
// directory, with its ignored files, and a kill leaves a lane that is unchanged or can be finished.

// stagedRecord, in the staged lane, holds a stagedRebase.
const stagedRecord = "rebase"

// Rebase describes a move to another base.
type Rebase struct {
	Onto  string
	Given GivenFiles
	// Evidence is the worktree as it is, and Tree is what it is to hold.
	Evidence *Evidence
	Tree     string
	// ByGit says that the person's git has moved the branch and the files. Only the rest has to follow.
	ByGit bool
}

// A stagedRebase is what FinishRebase has to do.
type stagedRebase struct {
	// Deletes and Puts are sorted paths. Each put has a file in the staged worktree until it is done.
	Deletes, Puts []string
	// Replaceable has the files at those paths that hold nothing but what the rebase has merged.
	Replaceable map[string]fileState
	// Tip is the commit that the branch is to be moved from. It is "" if the branch stays.
	Tip string
}

// staged returns the lane that a rebase prepares. It has no branch of its own, and is not registered.
func (w *Worktree) staged(base string) *Worktree {
	staged := *w
	staged.Dir, staged.Base = filepath.Join(w.Dir, "next"), base
	return &staged
}

// DiscardStaged deletes what StageRebase has made, if anything.
func (w *Worktree) DiscardStaged() error { return dirtree.RemoveAll(w.staged("").Dir) }

// StageRebase prepares a move to another base, and puts that on the disk. No container may have the worktree.
func (w *Worktree) StageRebase(ctx context.Context, r Rebase) (err error) {
	if err := w.DiscardStaged(); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = w.DiscardStaged() // the next command that locks the lane tries again
		}
	}()
	root, old, err := w.openWithBaseline()
	if err != nil {
		return err
	}
	defer root.Close()
	deltas, err := w.deltasOf(ctx, r.Onto, r.Tree)
	if err != nil {
		return err
	}
	given := maps.Clone(r.Given)
	for _, d := range deltas {
		if _, wasGiven := old.Masked[d.Path]; !wasGiven {
			delete(given, d.Path) // the lane's edit would drop out of its change
		}
	}
	next := w.staged(r.Onto)
	if err := next.createUnregistered(ctx, given, old.Excludes); err != nil {
		return err
	}
	nextRoot, base, err := next.openWithBaseline()
	if err != nil {
		return err
	}
	defer nextRoot.Close()
	if err := next.takeTimes(ctx, base, nextRoot, root); err != nil {
		return err
	}

	// The new base may ignore a file that the lane has added, and that must stay in its change.
	if err := next.saveBaseline(base.adopting(deltas)); err != nil {
		return err
	}

	var plan stagedRebase
	if r.ByGit {
		plan, err = w.planAfterGit(ctx, old, base, nextRoot)
	} else {
		plan, err = w.stageChange(ctx, r.Evidence, deltas, base, nextRoot)
	}
	if err != nil {
		return err
	}
	if err := next.storeRecord(stagedRecord, plan); err != nil {
		return err
	}
	return dirtree.Flush(next.Dir)
}

// takeTimes gives the staged files the times of their equals in the worktree, and has the indexes record
// those. The lane's git cannot update its index, and would otherwise read every file at every status.
func (w *Worktree) takeTimes(ctx context.Context, base *baseline, staged, worktree *os.Root) error {
	c := &fileio.Cursor{Root: worktree}
	defer c.Close()
	for _, name := range slices.Sorted(maps.Keys(base.Files)) {
		info, err := fileio.LstatNoSymlinks(worktree, name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if same, _ := base.isUnchangedAt(ctx, c, newScannedFile(name, info).diskFile); !same {
			continue
		}
		if err := staged.Chtimes(name, time.Time{}, info.ModTime()); err != nil {
			return err
		}
	}
	indexes := map[string]string{"": w.GitDir()} // by the directory that each describes
	for _, pin := range base.Submodules {
		indexes[pin.Path] = filepath.Join(w.GitDir(), base.Submodules.GitDir(pin.Path))
	}
	for dir, gitDir := range indexes {
		g := w.hostGit().WithWorkTree(filepath.Join(w.Path(), dir)).WithIndex(filepath.Join(gitDir, "index"))
		if err := g.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
			return err
		}
	}
	return nil
}

// differingPaths returns the paths at which two fresh checkouts differ.
func differingPaths(a, b *baseline) map[string]bool {
	paths := map[string]bool{}
	for _, files := range []map[string]baselineFile{a.Files, b.Files} {
		for name := range files {
			if a.Files[name] != b.Files[name] {
				paths[name] = true
			}
		}
	}
	return paths
}

// isBeyondGit reports whether the person's git leaves a file of the worktree alone.
func (b *baseline) isBeyondGit(name string) bool {
	_, given := b.Masked[name]
	return given || b.inSubmodule(name)
}

// planAfterGit plans for the files that the person's git has not moved.
func (w *Worktree) planAfterGit(ctx context.Context, old, base *baseline, staged *os.Root) (stagedRebase, error) {
	paths := differingPaths(old, base)
	maps.DeleteFunc(paths, func(name string, _ bool) bool { return !old.isBeyondGit(name) && !base.isBeyondGit(name) })
	return w.planRebase(ctx, paths, nil, staged)
}

// stageChange writes deltas, the merged change, into the staged worktree, and plans the move to that.
func (w *Worktree) stageChange(ctx context.Context, evidence *Evidence, deltas []git.Delta, base *baseline, staged *os.Root) (plan stagedRebase, err error) {
	if err := w.applyDeltas(ctx, base, deltas, staged); err != nil {
		return plan, err
	}
	old, err := w.loadBaseline()
	if err != nil {
		return plan, err
	}
	before, err := w.deltasTo(ctx, evidence.Tree)
	if err != nil {
		return plan, err
	}
	paths, merged := differingPaths(old, base), map[string]bool{}
	for _, d := range slices.DeleteFunc(before, old.touchesPlaceholder) {
		paths[d.Path], merged[d.Path] = true, true
	}
	for _, d := range deltas {
		paths[d.Path] = true
	}
	if plan, err = w.planRebase(ctx, paths, merged, staged); err != nil {
		return plan, err
	}
	if !w.Matches(ctx, Judged{Tree: evidence.Tree, Fingerprint: evidence.Fingerprint, Paths: len(evidence.Changes)}) {
		return plan, fault.Input("%s was edited while it was being rebased, so nothing was done", w.Path()).Hint("try again")
	}
	tip, err := w.Repo.CommonGit().Lookup(ctx, w.branchRef())
	plan.Tip = cmp.Or(tip, w.Base)
	return plan, err
}

// planRebase compares the worktree with the staged one at paths. merged has the paths of the change that was merged.
func (w *Worktree) planRebase(ctx context.Context, paths, merged map[string]bool, staged *os.Root) (stagedRebase, error) {
	plan := stagedRebase{Replaceable: map[string]fileState{}}
	root, base, err := w.openWithBaseline()
	if err != nil {
		return plan, err
	}
	defer root.Close()
	setup := w.loadSetupFiles()
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		want, err := readState(ctx, staged, name)
		if err != nil {
			return plan, err
		}
		have, unedited, err := w.stateOfOwn(ctx, root, base, name)
		switch {
		case err != nil:
			return plan, err
		case have == want:
			continue
		case want == fileState{}:
			plan.Deletes = append(plan.Deletes, name)
		default:
			plan.Puts = append(plan.Puts, name)
		}
		// A tracked file that setup wrote, and that is not in the change, is still as setup left it.
		_, masked := base.Masked[name]
		_, bySetup := setup[name]
		if unedited || merged[name] || bySetup && !masked && base.Files[name].tracked() {
			plan.Replaceable[name] = have
		}
	}
	return plan, nil
}

// stateOfOwn is readState for the worktree with its withheld files. It also reports whether the file is as Create wrote it.
func (w *Worktree) stateOfOwn(ctx context.Context, root *os.Root, base *baseline, name string) (state fileState, unedited bool, err error) {
	if w.isWithheld(name) && isFreePath(root, name) {
		if root, err = os.OpenRoot(w.withheldDir()); err != nil {
			return state, false, err
		}
		defer root.Close()
	}
	if state, err = readState(ctx, root, name); err != nil || state == (fileState{}) {
		return state, false, err
	}
	unedited, err = base.isUnchanged(ctx, root, diskFile{path: name, mode: state.Mode, size: state.Size})
	return state, unedited, err
}

// readState returns the zero state unless there is a file or a link at name.
func readState(ctx context.Context, root *os.Root, name string) (fileState, error) {
	info, err := fileio.LstatNoSymlinks(root, name)
	if fileio.IsMissing(err) || err == nil && git.ModeOf(info) == "" {
		return fileState{}, nil
	} else if err != nil {
		return fileState{}, fileio.ReadError(name, err)
	}
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	return stateByContent(ctx, c, newScannedFile(name, info))
}
