package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// operationInProgress returns "rebase" or "merge" if the person's git has stopped half way through one in the worktree.
func (w *Worktree) operationInProgress() string {
	switch admin := w.adminDir(); {
	case admin == "":
	case fileio.Exists(filepath.Join(admin, "rebase-merge")), fileio.Exists(filepath.Join(admin, "rebase-apply")):
		return "rebase"
	case fileio.Exists(filepath.Join(admin, "MERGE_HEAD")):
		return "merge"
	}
	return ""
}

// CheckNoGitOperation refuses a worktree in which the person's rebase or merge has stopped
// half way. The files that it has brought in would be taken for the lane's change.
func (w *Worktree) CheckNoGitOperation() error {
	if operation := w.operationInProgress(); operation != "" {
		return fault.Input("your git %s has not ended in %s", operation, w.Path()).Hint("there: git %s --continue, or --abort", operation)
	}
	return nil
}

// CheckNothingCommitted refuses to move a branch or an index that holds the only copy of something
// of the person's. onto is the commit that they could rebase it on themselves.
func (w *Worktree) CheckNothingCommitted(ctx context.Context, evidence *Evidence, onto string) error {
	refuse := func(what string) error {
		return fault.Input("lane %s has %s, which a rebase would drop", w.laneID(), what).
			Hint("rebase it with git, and Laneward follows: git -C %s rebase --autostash %.12s", w.Path(), onto)
	}
	tips, err := w.laneTips(ctx)
	if err != nil {
		return err
	}
	if admin := w.adminDir(); admin != "" {
		branch, _ := git.Client{GitDir: admin}.Text(ctx, "symbolic-ref", "--quiet", "HEAD") // it fails for a detached HEAD
		if branch != w.branchRef() {
			return fault.Input("%s is not on its branch", w.Path()).Hint("there: git switch %s", w.Branch)
		}
	}
	if !slices.Contains(tips, w.Base) {
		commits, err := w.unmergedCommits(ctx, tips)
		if err != nil {
			return err
		}
		if len(commits) > 0 && !w.isSquashMerged(ctx, tips) {
			return refuse("your " + quote.List(commits))
		}
	}
	deltas, err := w.deltasTo(ctx, evidence.Tree)
	if err != nil {
		return err
	}
	staged, err := w.onlyStaged(ctx, deltas)
	if err == nil && len(staged) > 0 {
		return refuse("a version of " + quote.List(staged) + " that only its index holds")
	}
	return err
}
