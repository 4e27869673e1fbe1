package gitrepo

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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

// HalfWay says what git has left unfinished in a checkout, and how to finish it.
type HalfWay struct{ What, Fix string }

// FindHalfWay returns nil if git has no operation in progress in the checkout, and no unresolved conflict.
func (r *Repo) FindHalfWay(ctx context.Context, gitDir string) (*HalfWay, error) {
	for _, operation := range gitOperations {
		inProgress := fileio.Exists(filepath.Join(gitDir, operation.file))
		// A repository that uses reftable stores the *_HEAD refs in its tables, not as
		// files.
		if !inProgress && strings.HasSuffix(operation.file, "_HEAD") && fileio.Exists(filepath.Join(gitDir, "reftable")) {
			commit, err := r.CheckoutGit().Lookup(ctx, operation.file)
			if err != nil {
				return nil, err
			}
			inProgress = commit != ""
		}
		if inProgress {
			return &HalfWay{What: operation.name + " is in progress in " + r.Root, Fix: "end it first (" + operation.howToEnd + ")"}, nil
		}
	}

	records, err := r.CheckoutGit().List(ctx, "ls-files", "--unmerged", "-z")
	if err != nil || len(records) == 0 {
		return nil, err
	}
	var names []string
	for _, record := range records {
		_, name, _ := strings.Cut(record, "\t")
		names = append(names, quote.Name(name))
	}
	what := fmt.Sprintf("git has unresolved conflicts in %s: %s", r.Root, quote.List(slices.Compact(names)))
	return &HalfWay{What: what, Fix: "resolve them and git add the files"}, nil
}
