package worktree

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// uncommittedSubject is the subject of the commit that CommitUncommitted makes. That commit is
// the base of a lane that was added with --dirty, and lies beneath the base of a lane that comes after one.
const uncommittedSubject = "What was uncommitted when a lane was added"

// listUncommitted returns the commits of uncommitted work among those that `git rev-list` selects with args.
func listUncommitted(ctx context.Context, r *gitrepo.Repo, args ...string) ([]string, error) {
	filter := []string{"rev-list", "--fixed-strings", "--committer=" + git.CommitEmail, "--grep=" + uncommittedSubject}
	out, err := r.CommonGit().Text(ctx, slices.Concat(filter, args, []string{"--"})...)
	return git.Lines(out), err
}

// isUncommitted reports whether commit is known to be one of uncommitted work.
func isUncommitted(ctx context.Context, r *gitrepo.Repo, commit string) bool {
	found, _ := listUncommitted(ctx, r, "--no-walk", commit) // after an error it is not known to be
	return len(found) > 0
}

// UncommittedInBase lists the files in which the base has uncommitted work of the person's, beyond origin.
func (w *Worktree) UncommittedInBase(ctx context.Context, origin string) ([]string, error) {
	commits, err := listUncommitted(ctx, w.Repo, w.Base, "^"+origin)
	if err != nil {
		return nil, err
	}
	return w.changedBy(ctx, commits, "AMT")
}

// changedBy lists, sorted, the files that commits have changed in one of the ways that `git diff --diff-filter` names.
func (w *Worktree) changedBy(ctx context.Context, commits []string, ways string) ([]string, error) {
	if len(commits) == 0 {
		return nil, nil
	}
	names, err := w.hostGit().WithStdinLines(commits).
		List(ctx, "diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--no-renames", "--diff-filter="+ways)
	slices.Sort(names)
	return slices.Compact(names), err
}

// addedByLaneward lists the files that Laneward's commits beneath the base have added, and
// that a checkout has yet to commit: those that were untracked when a lane was added with
// --dirty, and the new files of earlier lanes. The lane has seen them, so Apply may merge into them.
func (w *Worktree) addedByLaneward(ctx context.Context, in *gitrepo.Repo) ([]string, error) {
	if !w.Stacked {
		return nil, nil
	}
	commits, err := in.CheckoutGit().Text(ctx, "rev-list", "--no-merges", "--ignore-missing",
		"--fixed-strings", "--committer="+git.CommitEmail, w.Base, "^HEAD", "--")
	if err != nil {
		return nil, err
	}
	return w.changedBy(ctx, git.Lines(commits), "A")
}

// mergeStacked merges an earlier lane's change into onto, for StackOn.
//
// If the earlier lane started from uncommitted work, an ordinary merge brings that work
// along. That is wrong if onto has a later state of it, so then only what lanes have
// changed is merged. onto has one if it is itself made from the checkout. It probably has
// one if the ordinary merge conflicts, as it does once the person has gone on and committed.
func mergeStacked(ctx context.Context, r *gitrepo.Repo, onto, change string) (tree string, conflicts []string, err error) {
	g := r.CommonGit()
	startedFrom, err := listUncommitted(ctx, r, "--first-parent", change, "^"+onto)
	if err != nil {
		return "", nil, err
	}
	if len(startedFrom) == 0 {
		return g.MergeCommits(ctx, onto, change)
	}
	beneathMerges, err := g.Text(ctx, "rev-list", "--max-count=1", "--first-parent", "--no-merges", onto, "--")
	if err != nil {
		return "", nil, err
	}
	if !isUncommitted(ctx, r, beneathMerges) {
		tree, conflicts, err = g.MergeCommits(ctx, onto, change)
		if err != nil || len(conflicts) == 0 {
			return tree, nil, err
		}
	}
	merged, err := g.MergeTrees(ctx, startedFrom[0], onto, change)
	return merged.Tree, merged.Conflicts, err
}

// heldUncommitted returns the commits of uncommitted work that the lane starts from, or did before a
// rebase, and that neither the person's branches nor others hold. The person may have discarded that
// work since, so the lane may have the only copy. others are arguments of `git rev-list`.
func (w *Worktree) heldUncommitted(ctx context.Context, others ...string) ([]string, error) {
	allBases, err := w.Repo.CommonGit().Lookup(ctx, w.baseRef())
	if err != nil {
		return nil, err
	}
	if !w.Stacked && (allBases == w.Base || allBases == "") {
		return nil, nil // the lane has only ever been on the person's commits
	}
	personTips, err := w.Repo.PersonTips(ctx)
	if err != nil {
		return nil, err
	}
	return listUncommitted(ctx, w.Repo, slices.Concat([]string{"--ignore-missing", w.Base, w.baseRef(), "--not"}, personTips, others)...)
}

// keepUncommitted makes a kept ref for a lane that has no work of its own, if it holds uncommitted
// work of the person's. It returns the ref, or "".
func (w *Worktree) keepUncommitted(ctx context.Context) (ref string, err error) {
	// An interrupted removal may have kept it already.
	kept := keptRefPrefix + w.laneID()
	held, err := w.heldUncommitted(ctx, kept, "--glob="+kept+"@*")
	if len(held) == 0 {
		return "", err
	}
	return w.commitToKeptRef(ctx, w.Base+"^{tree}", nil)
}
