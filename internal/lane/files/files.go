// Package files finds a lane's worktree and the person's checkout on the host.
// Call Worktree with a lane's record, or FindCheckout with a directory.
package files

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/taken"
)

// Worktree describes the lane's worktree. It reads nothing.
func Worktree(dirs home.Dirs, l *lane.Lane) *worktree.Worktree {
	return worktreeWithCache(l, GitCache(dirs, l.Repository))
}

// JudgedTrees describes the judged changes of lanes of one repository, to look for them in a checkout.
func JudgedTrees(dirs home.Dirs, repository string, lanes []*lane.Lane) []taken.LaneTree {
	cache := GitCache(dirs, repository)
	trees := make([]taken.LaneTree, len(lanes))
	for i, l := range lanes {
		trees[i].Lane = worktreeWithCache(l, cache).Taken()
		if l.Verdict != nil && len(l.Verdict.Changed) > 0 {
			trees[i].Tree = l.Verdict.Tree
		}
	}
	return trees
}

func worktreeWithCache(l *lane.Lane, cache string) *worktree.Worktree {
	return &worktree.Worktree{
		Repo:    &gitrepo.Repo{Root: l.Checkout, CommonDir: l.Repository},
		Dir:     l.Dir,
		Branch:  l.Branch(),
		Base:    l.Base,
		Stacked: l.Origin != "" || l.Dirty,
		Cache:   cache,
	}
}

// GitCache is the directory of the git objects that the lanes of a repository share.
func GitCache(dirs home.Dirs, repository string) string {
	return filepath.Join(dirs.Cache(repository), "git")
}

// Snapshots is the directory, in a repository's cache, of what setup has downloaded.
func Snapshots(cache string) string { return filepath.Join(cache, "snapshots") }

// Installs is the directory of what install steps have made. Its parent is a repository's
// cache, or for the steps whose inputs a lane has changed, that lane's directory.
func Installs(parent string) string { return filepath.Join(parent, "installs") }

// CommonInstalls is the directory of what the install steps without inputs have made, for every repository.
func CommonInstalls(dirs home.Dirs) string { return Installs(dirs.Data) }

// BaseCopies is the directory, in a repository's cache, of the checkouts that checks start on.
func BaseCopies(cache string) string { return filepath.Join(cache, "copies") }

// CompilerCaches is the directory, in a repository's cache, of what compilers kept during a baseline.
func CompilerCaches(cache string) string { return filepath.Join(cache, "compiled") }

// BaseResults is the directory, in a repository's cache, of how the checks did on its commits.
func BaseResults(cache string) string { return filepath.Join(cache, "on-base") }

// Dir is where the lane with that id has its files.
func Dir(dirs home.Dirs, id string) string { return filepath.Join(dirs.Lanes(), id) }

// CleanCopy is where, in a lane's directory, setup or the checks have their files while they run.
func CleanCopy(laneDir string) string { return filepath.Join(laneDir, "copy") }

// WithWorktree returns the ids of the lanes that have a worktree, whether or not they have a record.
func WithWorktree(dirs home.Dirs) (ids []string) {
	entries, _ := os.ReadDir(dirs.Lanes()) // there may be none yet
	for _, entry := range entries {
		if dirtree.MayExist(filepath.Join(Dir(dirs, entry.Name()), "work")) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// FindCheckout finds the person's checkout that holds dir. It refuses a lane's
// worktree, because settings must never come from where a lane can write.
func FindCheckout(ctx context.Context, dirs home.Dirs, dir string) (*gitrepo.Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if insideALane(dirs, dir) {
		return nil, fault.Input("%s is inside a lane", dir).Hint("run this from your own checkout")
	}
	return gitrepo.Find(ctx, dir)
}

func insideALane(dirs home.Dirs, dir string) bool {
	dir, dirErr := filepath.EvalSymlinks(dir)
	lanes, lanesErr := filepath.EvalSymlinks(dirs.Lanes())
	return dirErr == nil && lanesErr == nil && mounts.Within(dir, lanes)
}

// Stale reports whether the lane has a verdict, and its worktree cannot be shown
// to be what was judged. It reads the whole worktree, which also writes again
// any judged object that git gc has pruned.
func Stale(ctx context.Context, dirs home.Dirs, l *lane.Lane) bool {
	if l.Verdict == nil {
		return false
	}
	evidence, err := Worktree(dirs, l).Evidence(ctx)
	if errors.Is(err, worktree.ErrTooLarge) {
		return l.Verdict.Tree != ""
	}
	return err != nil || evidence.Tree != l.Verdict.Tree
}

// LooksStale is Stale for a caller that does not need the judged objects. It too reads
// every file, but is quicker if nothing has changed.
func LooksStale(ctx context.Context, dirs home.Dirs, l *lane.Lane) bool {
	return l.Verdict != nil && !Worktree(dirs, l).Matches(ctx, judged(l.Verdict))
}

// StaleAtAGlance is LooksStale for a list. It reads only the files whose times have
// changed, so a lane can hide an edit from it. Let nothing depend on it but what is shown.
func StaleAtAGlance(ctx context.Context, dirs home.Dirs, l *lane.Lane) bool {
	return l.Verdict != nil && !Worktree(dirs, l).SeemsToMatch(ctx, judged(l.Verdict))
}

func judged(v *lane.Verdict) worktree.Judged {
	return worktree.Judged{Tree: v.Tree, Fingerprint: v.Fingerprint, Paths: len(v.Changed)}
}
