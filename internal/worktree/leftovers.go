package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// ClearLeftovers removes a lane's branch, base ref and registration from the
// repository, for a lane whose files were deleted while the repository was
// somewhere else. w.Base need not be set. If some commits were only on the lane's
// branch, it saves them under a new ref and returns that.
func (w *Worktree) ClearLeftovers(ctx context.Context) (keptRef string, err error) {
	leftover := *w
	leftover.Base, err = w.Repo.CommonGit().Lookup(ctx, w.baseRef())
	if err != nil || leftover.Base == "" {
		return "", err // ReleaseBase has left the branch with the person
	}
	leftover.Stacked = true // so that the base's commits do not count as the lane's work
	tips, err := leftover.unmergedTips(ctx)
	if err != nil {
		return "", err
	}
	if len(tips) > 0 {
		keptRef, err = leftover.commitToKeptRef(ctx, tips[0]+"^{tree}", tips)
	} else {
		keptRef, err = leftover.keepUncommitted(ctx)
	}
	if err != nil {
		return "", err
	}
	return keptRef, leftover.unregister(ctx)
}

// UnregisteredLanes returns the ids of the lanes that have a base ref in the
// repository, but no registered worktree.
func UnregisteredLanes(ctx context.Context, r *gitrepo.Repo) (ids []string, err error) {
	refs, err := r.CommonGit().Text(ctx, "for-each-ref", "--format=%(refname)", "refs/laneward/base/")
	if err != nil {
		return nil, err
	}
	// Count the worktrees of every state directory, since several may share a
	// repository.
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

// DropStrayBase deletes the base ref of a lane that no longer exists, and its
// branch if that is still at the base. It returns the refs that it deleted. w.Base
// need not be set. A base that has the person's uncommitted work goes under a kept ref.
func (w *Worktree) DropStrayBase(ctx context.Context) (dropped []string, err error) {
	g := w.Repo.CommonGit()
	base, err := g.Lookup(ctx, w.baseRef())
	if err != nil || base == "" {
		return nil, err
	}
	tip, err := g.Lookup(ctx, w.branchRef())
	if err != nil {
		return nil, err
	}
	stray := *w
	stray.Base, stray.Stacked = base, true
	if _, err := stray.keepUncommitted(ctx); err != nil {
		return nil, err
	}
	if tip == base {
		// Git refuses to delete a branch that the person has checked out. They keep it.
		if err := g.Run(ctx, "branch", "--quiet", "-D", "--", w.Branch); err == nil {
			dropped = append(dropped, w.branchRef())
		}
	}
	if err := g.Run(ctx, "update-ref", "-d", w.baseRef(), base); err != nil {
		return dropped, err
	}
	return append(dropped, w.baseRef()), nil
}
