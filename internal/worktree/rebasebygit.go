package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// The person may use git in a lane's worktree: commit there, rebase, or merge their branch into the
// lane's. What that brings in is not the lane's change, so the lane's base has to follow.

// tipRecord holds the commit of the worktree that BaseByGit has looked at last.
const tipRecord = "tip"

// HeadHasMoved reports whether BaseByGit has anything to look at. It usually reads only a few small files.
func (w *Worktree) HeadHasMoved(ctx context.Context) bool {
	if !fileio.Exists(w.Repo.CommonDir) {
		return false
	}
	tip := w.head(ctx)
	if tip == w.Base || tip == "" {
		return false
	}
	seen, _ := os.ReadFile(w.hostPath(tipRecord)) // there may be none
	return string(seen) != tip && w.hasFiles() && w.operationInProgress() == ""
}

// head returns the commit that the person's git has the worktree on, or "" if that cannot be read.
func (w *Worktree) head(ctx context.Context) string {
	admin := w.adminDir()
	if admin == "" {
		return ""
	}
	target, _ := os.ReadFile(filepath.Join(admin, "HEAD"))
	if strings.TrimSpace(string(target)) == "ref: "+w.branchRef() {
		loose, _ := os.ReadFile(filepath.Join(w.Repo.CommonDir, w.branchRef())) // the ref may be packed
		if tip := strings.TrimSpace(string(loose)); git.IsOID(tip) {
			return tip
		}
	}
	tip, _ := git.Client{GitDir: admin}.Lookup(ctx, "HEAD")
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

// MovedByGit is where the person's git has put a worktree.
type MovedByGit struct {
	// Origin is the newest commit of the person's in Base. The two differ if the lane is on commits of Laneward's.
	Base, Origin string
	// Tree is what the worktree holds. If that is too large to tell, it is Base.
	Tree string
}

// BaseByGit returns nil if the worktree is still on Base.
func (w *Worktree) BaseByGit(ctx context.Context) (*MovedByGit, error) {
	tip := w.head(ctx)
	log := w.readReflog(ctx)
	origin, err := w.broughtIn(ctx, tip, log)
	if err != nil {
		return nil, err
	}
	if origin == "" {
		return nil, w.MarkHeadSeen(ctx)
	}
	base, err := w.withOwnCommits(ctx, origin, tip)
	if err != nil {
		return nil, err
	}
	evidence, err := w.Evidence(ctx)
	if errors.Is(err, ErrTooLarge) {
		return &MovedByGit{Base: base, Origin: origin, Tree: base}, nil
	} else if err != nil {
		return nil, err
	}
	// A rebase or a merge moves the files too. A reset may not, and they may yet follow.
	if log.lastMerge == "" || !w.Repo.InHistory(ctx, origin, log.lastMerge) {
		if followed, err := w.filesFollowed(ctx, evidence.Tree, base); !followed || err != nil {
			return nil, err
		}
	}
	return &MovedByGit{Base: base, Origin: origin, Tree: evidence.Tree}, nil
}

// MarkHeadSeen makes HeadHasMoved false until HEAD moves again.
func (w *Worktree) MarkHeadSeen(ctx context.Context) error {
	return fileio.ReplaceUnflushed(w.hostPath(tipRecord), []byte(w.head(ctx)))
}

// broughtIn returns the newest commit beneath tip that comes from another branch, or "" if the base is as new.
func (w *Worktree) broughtIn(ctx context.Context, tip string, log reflog) (string, error) {
	g := w.Repo.commonGit()
	// A commit that was made in the worktree is the lane's own, even once the person has merged it.
	frontier := log.beneathOwnCommits(tip, w.Base)
	others, err := w.otherBranches(ctx, log)
	if err != nil {
		return "", err
	}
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

// otherBranches returns the commits of the branches and tags that are not the lane's. One that holds a commit
// of the lane's is a copy of its branch, such as the one that was pushed, unless it is the default branch or checked out.
func (w *Worktree) otherBranches(ctx context.Context, log reflog) ([]string, error) {
	const mostOwn = 100
	g := w.Repo.commonGit()
	args := []string{"for-each-ref", "--format=%(objectname) %(refname)"}
	for _, own := range log.made[:min(len(log.made), mostOwn)] {
		if !w.Repo.InHistory(ctx, own, w.Base) {
			args = append(args, "--no-contains="+own)
		}
	}
	refs, err := g.Text(ctx, append(args, "refs/heads", "refs/remotes", "refs/tags")...)
	if err != nil {
		return nil, err
	}
	head, _ := w.Repo.checkoutGit().Lookup(ctx, "HEAD") // the checkout may be gone
	tips := strings.Fields(head)
	for _, line := range git.Lines(refs) {
		tip, name, _ := strings.Cut(line, " ")
		if _, branch := splitBranch(name); !strings.HasPrefix(branch, "lane/") {
			tips = append(tips, tip)
		}
	}
	all, err := listBranches(ctx, g)
	for _, r := range defaultBranchRefs(all) {
		tips = append(tips, r.commit)
	}
	return tips, err
}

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

// filesFollowed reports whether tree has more of the changes from Base to base than it lacks.
func (w *Worktree) filesFollowed(ctx context.Context, tree, base string) (bool, error) {
	changed, err := w.changedVersions(ctx, tree)
	if err != nil {
		return false, err
	}
	old, err := w.loadBaseline()
	if err != nil {
		return false, err
	}
	deltas, err := w.deltasOf(ctx, w.Base, base)
	had, lacked := 0, 0
	for _, d := range deltas {
		switch now, isChanged := changed[d.path]; {
		case old.isBeyondGit(d.path) || old.isOutside(d.path) || d.to.mode == git.ModeSubmodule:
		case isChanged && w.anyContains(ctx, d, []version{now}):
			had++
		default:
			lacked++
		}
	}
	return lacked == 0 || had > lacked, err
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
