package gitrepo

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// Files lists what a lane gets of commit, in git's order: everything, or in a sparse
// partial clone what is in the checkout's cone.
func (r *Repo) Files(ctx context.Context, commit string) ([]git.Entry, error) {
	if r.keepsCone(ctx) {
		return r.filesInCone(ctx, commit)
	}
	if err := r.FetchFiles(ctx, commit); err != nil {
		return nil, err
	}
	return r.CommonGit().Files(ctx, commit)
}

// IsPartialClone reports whether the repository fetches objects on demand.
func (r *Repo) IsPartialClone() bool {
	packs, _ := os.ReadDir(filepath.Join(r.CommonDir, "objects", "pack"))
	return slices.ContainsFunc(packs, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".promisor") })
}

// FetchFiles makes a partial clone fetch the files of one commit. It diffs the
// commit against the empty tree, because a diff fetches all files in one request
// and ls-tree would fetch them one by one.
func (r *Repo) FetchFiles(ctx context.Context, commit string) error {
	if !r.IsPartialClone() {
		return nil
	}
	emptyTree, err := r.CommonGit().Text(ctx, "hash-object", "-t", "tree", "--stdin")
	if err == nil {
		err = r.CommonGit().Run(ctx, "diff-tree", "-r", "--shortstat", "--no-textconv", "--end-of-options", emptyTree, commit)
	}
	if err != nil {
		return errCannotFetch(commit, err)
	}
	return nil
}

// Blob returns a file's content as git stores it.
func (r *Repo) Blob(ctx context.Context, oid string) ([]byte, error) {
	return r.CommonGit().Blob(ctx, oid)
}

// ReadFiles calls visit with the content of each of the files, in order, as git stores it.
func (r *Repo) ReadFiles(ctx context.Context, files []git.Entry, visit func(file git.Entry, content []byte)) error {
	return objstream.ReadBlobs(ctx, r.CommonGit(), files, visit)
}
