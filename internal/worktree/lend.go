package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// The records that Lend writes.
const (
	lentRecord  = "lent"  // exists from the start of Lend to the end of Reclaim
	mountRecord = "mount" // exists while .git should be an empty directory
	usedRecord  = "used"  // exists once a container other than setup's has had the worktree
)

// Lend prepares the worktree for a container. It replaces the .git file with an
// empty directory to mount GitDir on, which also keeps the person's git out of the
// worktree, and it puts the withheld files back.
//
// Unless uid is negative, that user becomes the owner of the worktree and of
// the top directory of each of GitDirs. Git needs no more than that to trust a repository.
//
// Call Reclaim afterwards, even if Lend fails.
func (w *Worktree) Lend(uid, gid int) error { return w.lend(uid, gid, nil) }

// lend does the work of Lend. preSetup is nil unless the container will run setup.
func (w *Worktree) lend(uid, gid int, preSetup *preSetupState) error {
	if w.IsLent() {
		return fmt.Errorf("%s is already lent", w.Path())
	}
	root, err := w.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := w.recordLent(preSetup); err != nil {
		return err
	}
	if err := root.Remove(".git"); err != nil && !fileio.IsMissing(err) {
		return err
	}
	if err := root.Mkdir(".git", 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(w.hostPath(mountRecord), nil, 0o600); err != nil {
		return err
	}
	if err := w.restoreWithheld(context.Background(), root); err != nil {
		return err
	}
	submodules := w.Submodules()
	if err := writeSubmoduleGitFiles(root, submodules); err != nil {
		return err
	}
	if uid < 0 {
		return nil
	}
	if err := dirtree.Chown(w.Path(), uid, gid); err != nil {
		return err
	}
	for _, dir := range gitDirsOf(w.GitDir(), submodules) {
		if err := os.Lchown(dir, uid, gid); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worktree) recordLent(preSetup *preSetupState) error {
	if preSetup != nil {
		return w.storeRecord(lentRecord, preSetup)
	}
	if err := os.WriteFile(w.hostPath(usedRecord), nil, 0o600); err != nil {
		return err
	}
	return os.WriteFile(w.hostPath(lentRecord), nil, 0o600)
}

// IsLent reports whether Lend was called and Reclaim has not finished since. The
// answer survives a crash.
func (w *Worktree) IsLent() bool { return fileio.Exists(w.hostPath(lentRecord)) }

// Reclaim takes the worktree back once its container is gone, and does nothing if
// it is not lent. It quarantines whatever would make the person's git run the
// lane's code, and withholds the masked files that they could commit. Only then
// does it restore the .git file, which lets their git in.
//
// It does not make the lane's files safe to build or run, nor stop a hook, filter
// or alias of the person's that runs a script in the worktree.
func (w *Worktree) Reclaim(ctx context.Context) (hazards []Hazard, err error) {
	if !w.IsLent() {
		return nil, nil
	}
	preSetup := w.loadPreSetupState()
	if err := w.restoreOwnership(); err != nil {
		return nil, err
	}
	if fileio.Exists(w.Path()) {
		hazards, err = w.cleanUpAfterContainer(ctx, preSetup)
		if err != nil {
			return hazards, err
		}
	}
	if err := os.RemoveAll(w.hostPath(mountRecord)); err != nil {
		return hazards, err
	}
	if err := w.restoreGitFile(); err != nil {
		return hazards, err
	}
	if err := os.Remove(w.hostPath(lentRecord)); err != nil {
		return hazards, err
	}
	if preSetup == nil {
		return hazards, nil
	}
	// If a power cut brought the deleted record back, the agent's later work would
	// be taken for setup's.
	return hazards, w.flushHostDir()
}

// restoreGitFile replaces the mount point with the worktree's .git file.
func (w *Worktree) restoreGitFile() error {
	if !fileio.Exists(w.Path()) {
		return nil
	}
	gitFile := filepath.Join(w.Path(), ".git")
	if err := os.RemoveAll(gitFile); err != nil {
		return err
	}
	return fileio.CopyFile(w.hostPath(gitFileRecord), gitFile)
}

// cleanUpAfterContainer makes the worktree safe for the person's git. preSetup is
// nil unless the container ran setup.
func (w *Worktree) cleanUpAfterContainer(ctx context.Context, preSetup *preSetupState) (hazards []Hazard, err error) {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := removeSubmoduleGitFiles(root, base.Submodules); err != nil {
		return nil, err
	}
	// An interrupted Lend or Reclaim may have left some files withheld.
	if err := w.restoreWithheld(ctx, root); err != nil {
		return nil, err
	}
	if preSetup != nil {
		// This comes before the quarantine, which must see every file that is put
		// back.
		if err := w.restoreAgentChange(ctx, root, base, preSetup); err != nil {
			why := fmt.Sprintf("holds edits of the agent's that setup changed, and they could not be put back from tree %s (%v)", preSetup.Evidence.Tree, err)
			hazards = append(hazards, Hazard{Path: w.Path(), Why: why})
		}
	}
	quarantined, plainDirs, err := w.quarantineHazards(ctx, root, base)
	hazards = append(hazards, quarantined...)
	if err != nil {
		return hazards, err
	}
	if preSetup != nil {
		if err := w.recordSetup(ctx, root, base, preSetup); err != nil {
			return hazards, err
		}
	}
	notes, err := w.guardCommits(ctx, root, base, plainDirs)
	return append(hazards, notes...), err
}

// restoreOwnership makes every file of the worktree readable by the current user
// again. If that fails, it still takes GitDir back.
func (w *Worktree) restoreOwnership() error {
	err := dirtree.RestoreAccess(w.Path())
	if os.Geteuid() != 0 {
		return err
	}
	for _, dir := range w.GitDirs(w.GitDir()) {
		err = errors.Join(err, os.Lchown(dir, 0, os.Getegid()))
	}
	return err
}
