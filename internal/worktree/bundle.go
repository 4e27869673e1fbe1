package worktree

import (
	"context"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

// Objects returns what a bundle of the lane is written from.
func (w *Worktree) Objects() transfer.Lane {
	// host/lfs has every LFS object that git-lfs checked out for the lane or stored from it.
	return transfer.Lane{Repo: w.Repo, Git: w.hostGit(), LFSDir: w.hostPath("lfs"), Base: w.Base, Submodules: w.Submodules()}
}

// RefNames reads the names from the lane's generated git directory.
func (w *Worktree) RefNames(ctx context.Context) (transfer.RefNames, error) {
	g := git.Isolated(w.GitDir())
	branches, err := listBranches(ctx, g)
	if err != nil {
		return transfer.RefNames{}, err
	}
	names := transfer.RefNames{Branches: map[string]string{}}
	for _, r := range defaultBranchRefs(branches) {
		names.Branches[r.name] = r.target
	}
	// git describe fails if there is no such tag.
	names.Tag, _ = g.Text(ctx, "describe", "--abbrev=0", "--tags", w.Base)
	names.AnnotatedTag, _ = g.Text(ctx, "describe", "--abbrev=0", w.Base)
	return names, context.Cause(ctx)
}
