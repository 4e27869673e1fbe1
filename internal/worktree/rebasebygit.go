package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// The person may use git in a lane's worktree: commit there, rebase, or merge their branch into the
// lane's. What that brings in is not the lane's change, so the lane's base has to follow.

// tipRecord holds the commit of the branch that BaseByGit has looked at last.
const tipRecord = "tip"

// BranchHasMoved reports whether BaseByGit has anything to look at. It usually reads one small file.
func (w *Worktree) BranchHasMoved(ctx context.Context) bool {
	if !fileio.Exists(w.Repo.CommonDir) {
		return false
	}
	tip := w.branchTip(ctx)
	if tip == w.Base || tip == "" {
		return false
	}
	seen, _ := os.ReadFile(w.hostPath(tipRecord)) // there may be none
	return string(seen) != tip && w.hasFiles() && w.operationInProgress() == ""
}

// branchTip returns "" if the branch cannot be read.
func (w *Worktree) branchTip(ctx context.Context) string {
	loose, _ := os.ReadFile(filepath.Join(w.Repo.CommonDir, w.branchRef())) // the ref may be packed
	if tip := strings.TrimSpace(string(loose)); git.IsOID(tip) {
		return tip
	}
	tip, _ := w.Repo.commonGit().Lookup(ctx, w.branchRef())
	return tip
}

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
	if len(tips) > 1 {
		return fault.Input("%s is not on its branch", w.Path()).Hint("there: git switch %s", w.Branch)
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

// BaseByGit returns the base that the person's git has put the worktree on, or "" if it is still on Base.
// origin is the newest commit of the person's in that. It differs if the lane is on commits of Laneward's.
func (w *Worktree) BaseByGit(ctx context.Context) (base, origin string, err error) {
	tip := w.branchTip(ctx)
	if origin, err = w.broughtIn(ctx, tip); err != nil {
		return "", "", err
	}
	if origin != "" {
		if base, err = w.withOwnCommits(ctx, origin, tip); err != nil {
			return "", "", err
		}
		if followed, err := w.filesFollowed(ctx, base); followed || err != nil {
			return base, origin, err
		}
	}
	return "", "", w.MarkBranchSeen(ctx)
}

// MarkBranchSeen makes BranchHasMoved false until the branch moves again.
func (w *Worktree) MarkBranchSeen(ctx context.Context) error {
	return fileio.ReplaceUnflushed(w.hostPath(tipRecord), []byte(w.branchTip(ctx)))
}

// broughtIn returns the newest commit beneath tip that comes from another branch, or "" if the base is as new.
func (w *Worktree) broughtIn(ctx context.Context, tip string) (string, error) {
	g := w.Repo.commonGit()
	// A commit that was made in the worktree is the lane's own, even once the person has merged it.
	frontier, err := w.beneathOwnCommits(ctx, tip)
	if err != nil {
		return "", err
	}
	others, err := w.Repo.personTips(ctx)
	if err != nil {
		return "", err
	}
	remotes, err := g.Text(ctx, "rev-parse", "--remotes", "--tags")
	if err != nil {
		return "", err
	}
	others = slices.Concat(others, strings.Fields(remotes))
	revisions := strings.Join(frontier, "\n") + "\n^" + strings.Join(append(others, w.Base), "\n^") + "\n"
	unshared, err := g.WithStdin(strings.NewReader(revisions)).Text(ctx, "rev-list", "--boundary", "--stdin")
	if err != nil {
		return "", err
	}
	var shared []string
	for _, line := range git.Lines(unshared) {
		if commit, isBoundary := strings.CutPrefix(line, "-"); isBoundary {
			shared = append(shared, commit)
		} else {
			frontier = slices.DeleteFunc(frontier, func(commit string) bool { return commit == line })
		}
	}
	shared = slices.Concat(shared, frontier)
	if w.Repo.InHistory(ctx, w.Base, tip) {
		shared = slices.DeleteFunc(shared, func(commit string) bool { return w.Repo.InHistory(ctx, commit, w.Base) })
	}
	if len(shared) == 0 {
		return "", nil
	}
	return g.Text(ctx, slices.Concat([]string{"rev-list", "--topo-order", "--max-count=1"}, shared, []string{"--"})...)
}

// beneathOwnCommits walks down from tip through the commits that were made in the worktree, and returns the first others.
func (w *Worktree) beneathOwnCommits(ctx context.Context, tip string) (frontier []string, err error) {
	admin := w.adminDir()
	if admin == "" {
		return []string{tip}, nil
	}
	log, _ := git.Client{GitDir: admin}.Text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %P:%gs", "HEAD", "--") // there may be none
	parents := map[string][]string{}
	for _, line := range git.Lines(log) {
		ids, action, _ := strings.Cut(line, ":")
		if commits := strings.Fields(ids); len(commits) > 0 && madeCommit.MatchString(action) {
			parents[commits[0]] = commits[1:]
		}
	}
	seen := map[string]bool{}
	for queue := []string{tip}; len(queue) > 0; queue = queue[1:] {
		commit := queue[0]
		next, isOwn := parents[commit]
		switch {
		case seen[commit]:
		case isOwn && commit != w.Base:
			queue = append(queue, next...)
		default:
			frontier = append(frontier, commit)
		}
		seen[commit] = true
	}
	return frontier, context.Cause(ctx)
}

// madeCommit matches the entries of a reflog by which git makes a commit, and does not just go to one.
var madeCommit = lazyregexp.New(`^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|continue|reword|edit|squash|fixup)\):|: Merge made by`)

// withOwnCommits returns origin with the commits that Laneward had put beneath the lane, if tip still has them.
func (w *Worktree) withOwnCommits(ctx context.Context, origin, tip string) (string, error) {
	g := w.Repo.commonGit()
	own, err := g.Text(ctx, "rev-list", "--topo-order", "--max-count=1", "--fixed-strings", "--author=<"+git.CommitEmail+">", tip, "^"+origin, "--")
	if err != nil || own == "" {
		return origin, err
	}
	if w.Repo.InHistory(ctx, origin, own) {
		return own, nil // a rebase has copied them
	}
	tree, conflicts, err := g.MergeCommits(ctx, origin, own)
	if err != nil || len(conflicts) > 0 {
		return origin, err
	}
	return g.Commit(ctx, tree, "Merge the base of "+w.Branch, origin, own)
}

// filesFollowed reports whether the worktree's files went to base with its branch. After git reset they have not.
func (w *Worktree) filesFollowed(ctx context.Context, base string) (bool, error) {
	evidence, err := w.Evidence(ctx)
	if errors.Is(err, ErrTooLarge) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	changed, err := w.changedVersions(ctx, evidence.Tree)
	if err != nil {
		return false, err
	}
	old, err := w.loadBaseline()
	if err != nil {
		return false, err
	}
	deltas, err := w.deltasOf(ctx, w.Base, base)
	lead := 0 // of the files that are as base has them, over those that are as they were
	for _, d := range deltas {
		switch now, isChanged := changed[d.path]; {
		case old.isBeyondGit(d.path) || old.isOutside(d.path) || d.to.mode == git.ModeSubmodule:
		case !isChanged:
			lead--
		case now == d.to:
			lead++
		}
	}
	return lead >= 0, err
}

// GivenOn returns the lane's given files, without those that base tracks in another version than Base does.
func (w *Worktree) GivenOn(ctx context.Context, base string) (GivenFiles, error) {
	given, err := w.Given()
	if err != nil {
		return nil, err
	}
	deltas, err := w.deltasOf(ctx, w.Base, base)
	for _, d := range deltas {
		delete(given, d.path)
	}
	return given, err
}
