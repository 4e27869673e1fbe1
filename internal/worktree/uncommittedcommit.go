package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/dirty"
	"github.com/laneward/laneward/internal/worktree/git"
)

// CommitUncommitted stores the uncommitted changes in the repository, as a commit on top of Head, and
// returns that commit and how many paths it changes. If it would change none, it returns Head.
// The same changes always give the same commit. cache is a Worktree's Cache.
//
// A file that admit refuses stays as Head has it, and nothing of it is written anywhere.
// It moves no ref, runs no hook, and leaves the checkout and its index alone.
func CommitUncommitted(ctx context.Context, u *dirty.Changes, cache string, admit dirty.Admitter) (commit string, paths int, err error) {
	if u.IsEmpty() {
		return u.Head, 0, nil
	}
	// The commit is made as a lane's tree is, so that both convert a file in the same way.
	scratch := &Worktree{Repo: u.Repo, Dir: filepath.Join(cache, "uncommitted"), Branch: "lane/uncommitted", Base: u.Head, Cache: cache}
	unlock, err := scratch.lockRepo(ctx, "uncommitted")
	if err != nil {
		return "", 0, err
	}
	defer unlock()
	if err := dirtree.RemoveAll(scratch.Dir); err != nil { // left by a kill
		return "", 0, err
	}
	defer dirtree.RemoveAll(scratch.Dir) //nolint:errcheck // the next call tries again, and reports it
	if err := os.MkdirAll(scratch.hostPath(""), 0o700); err != nil {
		return "", 0, err
	}
	config, err := u.Repo.CheckoutGit().Config(ctx)
	if err != nil {
		return "", 0, err
	}
	if err := scratch.writeHostGitDir(config); err != nil {
		return "", 0, err
	}

	tree, err := writeUncommittedTree(ctx, u, scratch, admit)
	if err != nil {
		return "", 0, err
	}
	changed, err := scratch.diffTrees(ctx, u.Head, tree)
	if err != nil || len(changed) == 0 {
		return u.Head, 0, err
	}
	if commit, err = scratch.hostGit().Commit(ctx, tree, uncommittedSubject, u.Head); err != nil {
		return "", 0, err
	}
	if err := scratch.copyLFSObjectsToRepo(scratch.storedLFSObjects()); err != nil {
		return "", 0, err
	}
	deltas, _ := git.ParseDeltas(changed)
	return commit, len(deltas), scratch.copyCommitToRepo(ctx, commit)
}

// writeUncommittedTree writes Head's tree with the admitted changes into scratch's objects.
func writeUncommittedTree(ctx context.Context, u *dirty.Changes, scratch *Worktree, admit dirty.Admitter) (string, error) {
	s := stagingArea{dir: scratch.hostPath("staged")}
	if err := os.MkdirAll(s.filesDir(), 0o700); err != nil {
		return "", err
	}
	entries, err := u.Read(ctx, admit, s.put)
	if err != nil {
		return "", err
	}
	if err := s.hashVerbatim(ctx, scratch.hostGit().WithWorkTree(s.dir)); err != nil {
		return "", err
	}
	g := scratch.hostGit().WithWorkTree(s.filesDir()).WithIndex(filepath.Join(s.dir, "index"))
	if err := g.Run(ctx, "read-tree", u.Head); err != nil {
		return "", err
	}
	// These come first, so that git converts the other files by the uncommitted .gitattributes.
	if err := g.SetEntries(ctx, append(entries, s.verbatim...)); err != nil {
		return "", err
	}
	if err := s.addConverted(ctx, g); err != nil {
		return "", err
	}
	return scratch.writeTree(ctx, g)
}

// storedLFSObjects returns the ids of the LFS objects in the host directory.
func (w *Worktree) storedLFSObjects() (oids []string) {
	files, _ := fs.Glob(os.DirFS(w.hostPath(lfsObjectsDir)), "*/*/*") // the pattern is valid
	for _, file := range files {
		oids = append(oids, filepath.Base(file))
	}
	return oids
}
