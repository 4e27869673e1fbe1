// Package lineage tells a lane's own commits from those that a rebase or a merge has brought
// into its worktree. It reads history alone. Fill in a Search, and call Find.
package lineage

import (
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// Search describes a worktree in which the person has used git.
type Search struct {
	// Git is the worktree's own git directory.
	Git git.Client
	// Base is the commit that the lane has been on, and Tip is the worktree's HEAD.
	Base, Tip string
	// Mainlines are the tips of the person's checkout and of the default branch.
	Mainlines []string
}

// Found is a newer base.
type Found struct {
	// Origin is the newest commit beneath the tip that comes from another branch. Base is
	// the same, unless the lane is on commits of Laneward's, which Base then has too.
	Base, Origin string
	// ByMerge says that a rebase, a merge or a pull brought it in. Those move the files too, which a reset may not.
	ByMerge bool
}

// Find returns nil if nothing has been brought in.
func (s Search) Find(ctx context.Context) (*Found, error) {
	log := readReflog(ctx, s.Git)
	origin, err := s.broughtIn(ctx, log)
	if err != nil || origin == "" {
		return nil, err
	}
	base, err := s.withLanewardsCommits(ctx, origin)
	if err != nil {
		return nil, err
	}
	byMerge := log.lastMerge != "" && s.Git.IsAncestor(ctx, origin, log.lastMerge)
	return &Found{Base: base, Origin: origin, ByMerge: byMerge}, nil
}

// broughtIn returns the newest commit beneath the tip that comes from another branch, or "" if the base is as new.
func (s Search) broughtIn(ctx context.Context, log reflog) (string, error) {
	others, err := s.otherBranches(ctx, log)
	if err != nil {
		return "", err
	}
	// A commit that was made in the worktree is the lane's own, even once the person has merged it.
	shared, err := s.newestShared(ctx, log.beneathOwnCommits(s.Tip, s.Base), append(others, s.Base))
	if err != nil {
		return "", err
	}
	if s.Git.IsAncestor(ctx, s.Base, s.Tip) {
		shared = slices.DeleteFunc(shared, func(commit string) bool { return s.Git.IsAncestor(ctx, commit, s.Base) })
	}
	if len(shared) == 0 {
		return "", nil
	}
	return s.Git.Text(ctx, slices.Concat([]string{"rev-list", "--topo-order", "--max-count=1"}, shared, []string{"--"})...)
}

// newestShared returns the commits at which the history of tips first meets that of others.
func (s Search) newestShared(ctx context.Context, tips, others []string) (shared []string, err error) {
	revisions := strings.Join(tips, "\n") + "\n^" + strings.Join(others, "\n^") + "\n"
	out, err := s.Git.WithStdin(strings.NewReader(revisions)).Text(ctx, "rev-list", "--boundary", "--stdin")
	lines := git.Lines(out)
	for _, line := range lines {
		if commit, isBoundary := strings.CutPrefix(line, "-"); isBoundary {
			shared = append(shared, commit)
		}
	}
	for _, tip := range tips {
		if !slices.Contains(lines, tip) {
			shared = append(shared, tip)
		}
	}
	return shared, err
}

// otherBranches returns the commits of the branches and tags that are not a lane's. One that holds a commit
// of this lane's is a copy of its branch, such as the one that was pushed, unless it is a mainline.
func (s Search) otherBranches(ctx context.Context, log reflog) ([]string, error) {
	const mostOwn = 100
	args := []string{"for-each-ref", "--format=%(objectname) %(refname)"}
	for _, own := range log.made[:min(len(log.made), mostOwn)] {
		if !s.Git.IsAncestor(ctx, own, s.Base) {
			args = append(args, "--no-contains="+own)
		}
	}
	refs, err := s.Git.Text(ctx, append(args, "refs/heads", "refs/remotes", "refs/tags")...)
	tips := slices.Clone(s.Mainlines)
	for _, line := range git.Lines(refs) {
		if tip, name, _ := strings.Cut(line, " "); !strings.Contains(name, "/lane/") {
			tips = append(tips, tip)
		}
	}
	return tips, err
}

// withLanewardsCommits returns origin with the commits that Laneward had put beneath the lane, if the tip still has them.
func (s Search) withLanewardsCommits(ctx context.Context, origin string) (string, error) {
	newest, err := s.Git.Text(ctx, "rev-list", "--topo-order", "--max-count=1", "--fixed-strings", "--author=<"+git.CommitEmail+">", s.Tip, "^"+origin, "--")
	if err != nil || newest == "" {
		return origin, err
	}
	if s.Git.IsAncestor(ctx, origin, newest) {
		return newest, nil // a rebase has copied them
	}
	tree, conflicts, err := s.Git.MergeCommits(ctx, origin, newest)
	if err != nil || len(conflicts) > 0 {
		return origin, err
	}
	return s.Git.Commit(ctx, tree, "Merge the base of a lane", origin, newest)
}
