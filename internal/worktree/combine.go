package worktree

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// TakeObjects gives w the objects that another lane has written, so that w can read that
// lane's judged trees, also after it has been removed.
func (w *Worktree) TakeObjects(other *Worktree) error {
	if err := linkMissing(other.objectsDir(), w.objectsDir()); err != nil {
		return err
	}
	return linkMissing(other.hostPath(lfsObjectsDir), w.hostPath(lfsObjectsDir))
}

// linkMissing links the files beneath from that to lacks. It skips what vanishes meanwhile, as git's temporary files do.
func linkMissing(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(name string, e fs.DirEntry, err error) error {
		target := filepath.Join(to, name)
		switch {
		case err != nil:
		case name == "info": // it describes the directory that it is in
			return fs.SkipDir
		case e.IsDir():
			err = os.MkdirAll(target, 0o700)
		case !fileio.Exists(target):
			err = fileio.LinkFile(filepath.Join(from, name), target)
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// BaseTree returns the id of the base's tree.
func (w *Worktree) BaseTree(ctx context.Context) (string, error) {
	return w.hostGit().Text(ctx, "rev-parse", "--verify", w.Base+"^{tree}")
}

// MergeChange merges a change into a tree. Nothing else that the change's base holds comes with it.
func (w *Worktree) MergeChange(ctx context.Context, into string, change JudgedChange) (git.Merged, error) {
	g, done, err := w.mergingGit()
	if err != nil {
		return git.Merged{}, err
	}
	defer done()
	return g.MergeTrees(ctx, change.Base, into, change.Tree)
}

// PathsLacking lists the paths at which a commit does not contain the change. It looks at no other commit.
func (w *Worktree) PathsLacking(ctx context.Context, change JudgedChange, commit string) (paths []string, err error) {
	deltas, err := w.deltasOf(ctx, change.Base, change.Tree)
	if err != nil {
		return nil, err
	}
	since, err := w.deltasOf(ctx, change.Base, commit)
	if err != nil {
		return nil, err
	}
	versions := git.VersionsAfter(since)
	for _, d := range deltas {
		if now, changed := versions[d.Path]; !changed || !w.Taken().Contains(ctx, d, now) {
			paths = append(paths, d.Path)
		}
	}
	return paths, context.Cause(ctx)
}

// ChangedLines returns the start of a change's patch, with no lines of context.
func (w *Worktree) ChangedLines(ctx context.Context, change JudgedChange) (string, error) {
	const most = 1 << 20
	var patch strings.Builder
	read := func(r io.Reader) error {
		_, err := io.Copy(&patch, io.LimitReader(r, most))
		return err
	}
	err := w.hostGit().Piped(ctx, read, "diff-tree", "-r", "-U0", "--find-renames", "--end-of-options", change.Base, change.Tree, "--")
	if patch.Len() == most {
		err = nil // git was cut off
	}
	return patch.String(), err
}
