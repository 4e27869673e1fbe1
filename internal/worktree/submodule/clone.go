package submodule

import (
	"context"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A Clone is one of the person's repositories. Its paths are absolute, with symlinks resolved.
type Clone struct {
	// Root is its checkout, or "" if it has none.
	Root string
	// GitDir differs from CommonDir in a linked worktree.
	GitDir, CommonDir string
}

// At returns the repository that is checked out at root, if there is one. Unlike git,
// it does not go on to look in the directories above.
func At(ctx context.Context, root string) (Clone, bool) {
	return open(ctx, root, filepath.Join(root, ".git"))
}

// open returns the repository of gitDir, which may be a .git file.
func open(ctx context.Context, root, gitDir string) (Clone, bool) {
	if !fileio.Exists(gitDir) {
		return Clone{}, false
	}
	// A work tree is named, because git fails if the one in the config is gone.
	g := git.Client{GitDir: gitDir, WorkTree: "/"}
	out, err := g.Text(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
	dirs := git.Lines(out)
	if err != nil || len(dirs) != 2 {
		return Clone{}, false
	}
	return Clone{Root: root, GitDir: fileio.RealPath(dirs[0]), CommonDir: fileio.RealPath(dirs[1])}, true
}

// Git returns a client for the clone's objects, refs and config. It can reach no
// remote, so a partial clone fetches nothing.
func (c Clone) Git() git.Client {
	return git.Client{GitDir: c.GitDir, WorkTree: c.GitDir, Env: []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="}}
}

// clonesOf yields the person's clones of one of c's submodules, the nearest first. name
// is what .gitmodules calls it, or "".
func (c Clone) clonesOf(ctx context.Context, relative, name string) iter.Seq[Clone] {
	return func(yield func(Clone) bool) {
		if clone, ok := c.CheckedOut(ctx, relative); ok && !yield(clone) {
			return
		}
		// Git also keeps a clone under its name. That serves a commit which has it at another
		// path, and a linked worktree. `git submodule deinit` leaves it there, but drops the URL.
		if name == "" || c.Git().Run(ctx, "config", "--get", "submodule."+name+".url") != nil {
			return
		}
		for _, dir := range []string{c.GitDir, c.CommonDir} {
			if clone, ok := open(ctx, "", filepath.Join(dir, "modules", name)); ok && !yield(clone) {
				return
			}
		}
	}
}

// CheckedOut returns the repository that is at a path in c's checkout, if there is one.
// It follows no symlink, since a commit could point one at any repository of the person's.
func (c Clone) CheckedOut(ctx context.Context, relative string) (Clone, bool) {
	root, err := os.OpenRoot(c.Root)
	if err != nil {
		return Clone{}, false
	}
	defer root.Close()
	if !fileio.IsDir(root, relative) {
		return Clone{}, false
	}
	return At(ctx, filepath.Join(c.Root, relative))
}

var (
	errLacksCommit = errors.New("the clone lacks the commit")
	errLacksFiles  = errors.New("the clone lacks files of the commit")
)

// files lists everything in commit, if the clone has all of it.
func (c Clone) files(ctx context.Context, commit string) ([]git.Entry, error) {
	switch found, err := c.Git().Lookup(ctx, commit+"^{commit}"); {
	case err != nil:
		return nil, err
	case found != commit:
		return nil, errLacksCommit
	}
	objects, err := c.Git().Text(ctx, "rev-list", "--objects", "--no-walk", "--no-object-names", "--missing=print", commit)
	if err != nil {
		return nil, err
	}
	if strings.Contains(objects, "?") { // which marks a missing object
		return nil, errLacksFiles
	}
	return c.Git().Files(ctx, commit)
}
