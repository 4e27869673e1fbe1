package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// gitOperations are what git can be in the middle of, each known by a file in
// the checkout's own git directory. The first that matches names the operation.
var gitOperations = []struct{ file, name, end string }{
	{"rebase-merge", "a rebase", "git rebase --continue, or --abort"},
	{"rebase-apply/applying", "git am", "git am --continue, or --abort"},
	{"rebase-apply", "a rebase", "git rebase --continue, or --abort"},
	{"MERGE_HEAD", "a merge", "git merge --continue, or --abort"},
	{"CHERRY_PICK_HEAD", "a cherry-pick", "git cherry-pick --continue, or --abort"},
	{"REVERT_HEAD", "a revert", "git revert --continue, or --abort"},
	{"sequencer/todo", "a series of cherry-picks or reverts", "git status says how"},
	{"BISECT_LOG", "a bisection", "git bisect reset"},
}

// refuseMidOperation refuses a checkout in which git has stopped half way. The
// next step of that operation could throw a change away, or commit it unasked.
func refuseOperationInProgress(ctx context.Context, r *Repo, gitDir string) error {
	for _, operation := range gitOperations {
		inProgress := fileio.Exists(filepath.Join(gitDir, operation.file))
		// A repository that uses reftable keeps these in its tables.
		if !inProgress && strings.HasSuffix(operation.file, "_HEAD") && fileio.Exists(filepath.Join(gitDir, "reftable")) {
			commit, err := r.checkoutGit().Lookup(ctx, operation.file)
			if err != nil {
				return err
			}
			inProgress = commit != ""
		}
		if inProgress {
			return fault.Input("nothing was applied: %s is in progress in %s", operation.name, r.Root).
				Hint("end it first (%s), then apply again", operation.end)
		}
	}

	records, err := r.checkoutGit().List(ctx, "ls-files", "--unmerged", "-z")
	if err != nil || len(records) == 0 {
		return err
	}
	var names []string
	for _, record := range records {
		_, name, _ := strings.Cut(record, "\t")
		names = append(names, quote.Name(name))
	}
	return fault.Input("nothing was applied: git has unresolved conflicts in %s: %s", r.Root, quote.List(slices.Compact(names))).
		Hint("resolve them and git add the files, then apply again")
}
