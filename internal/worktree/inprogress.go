package worktree

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// gitOperations lists the operations that git can stop in the middle of. Each
// leaves a file in the checkout's own git directory. The first match names the
// operation, so the order matters.
var gitOperations = []struct{ file, name, howToEnd string }{
	{"rebase-merge", "a rebase", "git rebase --continue, or --abort"},
	{"rebase-apply/applying", "git am", "git am --continue, or --abort"},
	{"rebase-apply", "a rebase", "git rebase --continue, or --abort"},
	{"MERGE_HEAD", "a merge", "git merge --continue, or --abort"},
	{"CHERRY_PICK_HEAD", "a cherry-pick", "git cherry-pick --continue, or --abort"},
	{"REVERT_HEAD", "a revert", "git revert --continue, or --abort"},
	{"sequencer/todo", "a series of cherry-picks or reverts", "git status says how"},
	{"BISECT_LOG", "a bisection", "git bisect reset"},
}

// refuseOperationInProgress returns an error if git has stopped half way through
// an operation in the checkout, or has unresolved conflicts there. Git's next step
// could discard the applied change, or commit it without being asked.
func refuseOperationInProgress(ctx context.Context, r *Repo, gitDir string) error {
	found, err := r.findHalfWay(ctx, gitDir)
	if found == nil {
		return err
	}
	return fault.Input("nothing was applied: %s", found.what).Hint("%s, then apply again", found.fix)
}

// halfWay says what git has left unfinished in a checkout, and how to finish it.
type halfWay struct{ what, fix string }

// findHalfWay returns nil if git has no operation in progress in the checkout, and no unresolved conflict.
func (r *Repo) findHalfWay(ctx context.Context, gitDir string) (*halfWay, error) {
	for _, operation := range gitOperations {
		inProgress := fileio.Exists(filepath.Join(gitDir, operation.file))
		// A repository that uses reftable stores the *_HEAD refs in its tables, not as
		// files.
		if !inProgress && strings.HasSuffix(operation.file, "_HEAD") && fileio.Exists(filepath.Join(gitDir, "reftable")) {
			commit, err := r.checkoutGit().Lookup(ctx, operation.file)
			if err != nil {
				return nil, err
			}
			inProgress = commit != ""
		}
		if inProgress {
			return &halfWay{what: operation.name + " is in progress in " + r.Root, fix: "end it first (" + operation.howToEnd + ")"}, nil
		}
	}

	records, err := r.checkoutGit().List(ctx, "ls-files", "--unmerged", "-z")
	if err != nil || len(records) == 0 {
		return nil, err
	}
	var names []string
	for _, record := range records {
		_, name, _ := strings.Cut(record, "\t")
		names = append(names, quote.Name(name))
	}
	what := fmt.Sprintf("git has unresolved conflicts in %s: %s", r.Root, quote.List(slices.Compact(names)))
	return &halfWay{what: what, fix: "resolve them and git add the files"}, nil
}
