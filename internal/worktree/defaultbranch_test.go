package worktree

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

// cloneOnAFeatureBranch returns a clone whose default branch has moved on since the
// branch that is checked out left it, at forkPoint.
func cloneOnAFeatureBranch(t *testing.T, branch string) (r *gitrepo.Repo, forkPoint string) {
	origin := newRepo(t, gittest.Files{"a": "1"}, "-b", branch)
	gittest.Git(t, origin.Root, "tag", "-am", "First", "v1")
	gittest.Git(t, origin.Root, "branch", "private")
	forkPoint = gittest.Git(t, origin.Root, "rev-parse", "HEAD")
	gittest.Commit(t, origin.Root, gittest.Files{"later": "not for the lane"})
	dir := gittest.TempDir(t)
	gittest.Git(t, dir, "clone", origin.Root, ".")
	gittest.Git(t, dir, "switch", "-c", "feature", forkPoint)
	gittest.Commit(t, dir, gittest.Files{"feature": "1"})
	gittest.Git(t, dir, "tag", "nightly")
	return find(t, dir), forkPoint
}

func TestDefaultBranchIsAtItsMergeBase(t *testing.T) {
	for name, tc := range map[string]struct{ branch, arrange string }{
		"clone":            {"main", "status"},
		"unusual name":     {"release/next", "status"},
		"no local branch":  {"main", "branch -D main"},
		"no remote's HEAD": {"master", "remote set-head origin --delete"},
	} {
		t.Run(name, func(t *testing.T) {
			r, forkPoint := cloneOnAFeatureBranch(t, tc.branch)
			later := gittest.Git(t, r.Root, "rev-parse", "origin/"+tc.branch)
			gittest.Git(t, r.Root, strings.Fields(tc.arrange)...)
			w := newLane(t, r, nil)
			for _, dir := range []string{w.Dir, export(t, w, w.Base)} {
				for _, name := range []string{tc.branch, "origin/" + tc.branch, "origin/HEAD", "origin"} {
					equal(t, name, laneGit(t, dir, "rev-parse", name), forkPoint)
				}
				equal(t, "the remote's HEAD", laneGit(t, dir, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"), "origin/"+tc.branch)
				equal(t, "changed", laneGit(t, dir, "diff", "--name-only", "origin/HEAD...HEAD"), "feature")
				equal(t, "another remote branch", laneGit(t, dir, "branch", "--remotes", "--list", "*private"), "")
				equal(t, "has the later commit", strings.Contains(laneGit(t, dir, "cat-file", "--batch-all-objects", "--batch-check"), later), false)
				laneGit(t, dir, "fsck", "--strict")
			}
		})
	}
}

func TestDefaultBranchWithNoSharedHistoryIsLeftOut(t *testing.T) {
	r, _ := cloneOnAFeatureBranch(t, "main")
	gittest.Git(t, r.Root, "switch", "--orphan", "pages")
	gittest.Commit(t, r.Root, gittest.Files{"index.html": "1"})
	equal(t, "refs", laneGit(t, newLane(t, r, nil).Dir, "for-each-ref", "--format=%(refname:short)"), "lane/one\npages")
}

func TestRefNamesReachAnotherRepository(t *testing.T) {
	r, _ := cloneOnAFeatureBranch(t, "next")
	names, err := newLane(t, r, nil).RefNames(t.Context())
	check(t, err)

	other := newRepo(t, gittest.Files{"a": "1"}, "-b", "other")
	head := gittest.Git(t, other.Root, "rev-parse", "HEAD")
	check(t, transfer.AddRefNames(t.Context(), other, names, head))
	dir := newLane(t, other, nil).Dir
	for _, name := range []string{"next", "origin/next", "origin/HEAD", "nightly"} {
		equal(t, name, laneGit(t, dir, "rev-parse", name), head)
	}
	equal(t, "describe", laneGit(t, dir, "describe"), "v1")

	for _, bad := range []transfer.RefNames{
		{Branches: map[string]string{"HEAD": ""}},
		{Branches: map[string]string{"refs/replace/" + head: ""}},
		{Branches: map[string]string{"refs/heads/../../config": ""}},
		{Branches: map[string]string{"refs/heads/a": "--delete"}},
		{Branches: map[string]string{"refs/heads/a\x00": ""}},
		{Tag: "../../config"},
		{AnnotatedTag: "--delete"},
	} {
		wantInputError(t, transfer.AddRefNames(t.Context(), other, bad, head))
	}
}
