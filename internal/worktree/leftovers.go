package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// ClearLeftovers takes out of the repository a lane whose files were deleted while
// the repository was elsewhere. It needs no Base. If only the lane held some
// commits, it returns the ref that now keeps them.
func (w *Worktree) ClearLeftovers(ctx context.Context) (keptRef string, err error) {
	left := *w
	left.Base, err = w.Repo.commonGit().Lookup(ctx, w.baseRef())
	if err != nil || left.Base == "" {
		return "", err // ReleaseBase has left the branch with the person
	}
	left.Stacked = true // whatever its base is, that is not the lane's work
	tips, err := left.unmergedTips(ctx)
	if err != nil {
		return "", err
	}
	if len(tips) > 0 {
		keptRef, err = left.commitToKeptRef(ctx, tips[0]+"^{tree}", tips)
		if err != nil {
			return "", err
		}
	}
	return keptRef, left.unregister(ctx)
}

// UnregisteredLanes returns the ids that have a ref for their base, and no worktree in the repository.
func (r *Repo) UnregisteredLanes(ctx context.Context) (ids []string, err error) {
	refs, err := r.commonGit().Text(ctx, "for-each-ref", "--format=%(refname)", "refs/laneward/base/")
	if err != nil {
		return nil, err
	}
	// In any state directory, since several may share a repository.
	registered := make(map[string]bool)
	parent := filepath.Join(r.CommonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // there may be none
	for _, e := range entries {
		laneDir := strings.TrimSuffix(registeredGitFile(filepath.Join(parent, e.Name())), "/work/.git")
		registered[filepath.Base(laneDir)] = true
	}
	for _, ref := range git.Lines(refs) {
		if id := path.Base(ref); !registered[id] {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// DropStrayBase deletes the ref of the base of a lane that is gone, and its branch
// if that is still at the base. It needs no Base, and returns the refs that it deleted.
func (w *Worktree) DropStrayBase(ctx context.Context) (dropped []string, err error) {
	g := w.Repo.commonGit()
	base, err := g.Lookup(ctx, w.baseRef())
	if err != nil || base == "" {
		return nil, err
	}
	tip, err := g.Lookup(ctx, w.branchRef())
	if err != nil {
		return nil, err
	}
	// Git refuses a branch that the person has checked out, which is then theirs.
	if tip == base && g.Run(ctx, "branch", "--quiet", "-D", "--", w.Branch) == nil {
		dropped = append(dropped, w.branchRef())
	}
	if err := g.Run(ctx, "update-ref", "-d", w.baseRef(), base); err != nil {
		return dropped, err
	}
	return append(dropped, w.baseRef()), nil
}
