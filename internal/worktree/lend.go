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

// The host's records of a loan.
const (
	lentRecord  = "lent"  // exists from the start of Lend to the end of Reclaim
	mountRecord = "mount" // exists while .git should be an empty directory
	usedRecord  = "used"  // exists once anything but setup has had the worktree
)

// Lend readies the worktree for a container. Its .git pointer becomes an empty
// directory to mount GitDir on, which also keeps the person's git out of it,
// and the withheld files come back.
// Unless uid is negative, that user gets the worktree and GitDir's top
// directory, which is as much as git asks before it trusts a repository.
//
// Reclaim must follow, even if Lend fails.
func (w *Worktree) Lend(uid, gid int) error { return w.lend(uid, gid, nil) }

func (w *Worktree) lend(uid, gid int, toSetup *preSetupState) error {
	if w.Lent() {
		return fmt.Errorf("%s is already lent", w.Path())
	}
	root, err := w.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := w.recordLent(toSetup); err != nil {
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
	if err := w.restoreWithheld(context.Background(), root); err != nil || uid < 0 {
		return err
	}
	return errors.Join(dirtree.Chown(w.Path(), uid, gid), os.Lchown(w.GitDir(), uid, gid))
}

func (w *Worktree) recordLent(toSetup *preSetupState) error {
	if toSetup != nil {
		return w.storeRecord(lentRecord, toSetup)
	}
	if err := os.WriteFile(w.hostPath(usedRecord), nil, 0o600); err != nil {
		return err
	}
	return os.WriteFile(w.hostPath(lentRecord), nil, 0o600)
}

// Lent reports whether Reclaim is due, also after a crash.
func (w *Worktree) Lent() bool { return fileio.Exists(w.hostPath(lentRecord)) }

// Reclaim takes the worktree back once its container is gone, and does nothing
// if it is not lent. It moves aside whatever would make the person's git run
// the lane's code, withholds the placeholders that they could commit, and only
// then puts the .git pointer back.
//
// It does not make the lane's files safe to build or run, nor stop a hook,
// filter or alias of the person's that runs a script in the worktree.
func (w *Worktree) Reclaim(ctx context.Context) ([]Hazard, error) {
	if !w.Lent() {
		return nil, nil
	}
	toSetup := w.loadPreSetupState()
	if err := w.restoreOwnership(); err != nil {
		return nil, err
	}
	var hazards []Hazard
	if fileio.Exists(w.Path()) {
		var err error
		if hazards, err = w.cleanUpAfterContainer(ctx, toSetup); err != nil {
			return hazards, err
		}
	}
	if err := os.RemoveAll(w.hostPath(mountRecord)); err != nil {
		return hazards, err
	}
	if pointer := filepath.Join(w.Path(), ".git"); fileio.Exists(w.Path()) {
		if err := errors.Join(os.RemoveAll(pointer), fileio.CopyFile(w.hostPath(gitFileRecord), pointer)); err != nil {
			return hazards, err
		}
	}
	if err := os.Remove(w.hostPath(lentRecord)); err != nil || toSetup == nil {
		return hazards, err
	}
	// If a power cut brought the record back, the agent's work would pass for setup's.
	return hazards, w.flushHostDir(".")
}

// settle deals with what a container left. toSetup is nil unless it ran setup.
func (w *Worktree) cleanUpAfterContainer(ctx context.Context, toSetup *preSetupState) (hazards []Hazard, err error) {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// A Lend or Reclaim that was cut short may have left some out.
	if err := w.restoreWithheld(ctx, root); err != nil {
		return nil, err
	}
	if toSetup != nil {
		// Before the sweep, which must have the last word.
		if err := w.restoreAgentChange(ctx, root, base, toSetup); err != nil {
			why := fmt.Sprintf("holds edits of the agent's that setup changed, and they could not be put back from tree %s (%v)", toSetup.Evidence.Tree, err)
			hazards = append(hazards, Hazard{Path: w.Path(), Why: why})
		}
	}
	swept, err := w.quarantineHazards(ctx, root, base)
	hazards = append(hazards, swept...)
	if err != nil {
		return hazards, err
	}
	if toSetup != nil {
		if err := w.recordSetup(ctx, root, base, toSetup); err != nil {
			return hazards, err
		}
	}
	notes, err := w.guardCommits(ctx, root, base)
	return append(hazards, notes...), err
}

// takeBack makes every file of the worktree the caller's to read.
func (w *Worktree) restoreOwnership() error {
	err := dirtree.TakeBack(w.Path())
	if os.Geteuid() == 0 {
		err = errors.Join(err, os.Lchown(w.GitDir(), 0, os.Getegid()))
	}
	return err
}
