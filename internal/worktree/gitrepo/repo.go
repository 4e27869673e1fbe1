// Package gitrepo reads the person's repository: its commits, their files, and the state of
// the checkout. It knows nothing of lanes. Call Find to get a Repo.
package gitrepo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Repo is the person's checkout, which may itself be a linked worktree.
// Both paths are absolute, with symlinks resolved.
type Repo struct{ Root, CommonDir string }

// Find returns the repository that holds dir.
func Find(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fault.Input("%s is not a directory", dir).Hint("name a directory inside your repository")
	}
	root, err := revParsePath(ctx, dir, "--show-toplevel")
	if err != nil {
		return nil, err
	}
	commonDir, err := revParsePath(ctx, dir, "--git-common-dir")
	if err != nil {
		return nil, err
	}
	return &Repo{Root: root, CommonDir: commonDir}, nil
}

// revParsePath returns the path that `git rev-parse option` prints in dir, with
// symlinks resolved.
func revParsePath(ctx context.Context, dir, option string) (string, error) {
	out, err := git.Client{Dir: dir}.Text(ctx, "rev-parse", "--path-format=absolute", option)
	if err != nil {
		return "", explainFindError(dir, err)
	}
	return filepath.EvalSymlinks(out)
}

// explainFindError turns git's reason for finding no repository into an error with
// a hint. Git exits with 128 for all of them, so only its text tells them apart.
func explainFindError(dir string, err error) error {
	failure, ok := errors.AsType[*git.Error](err)
	if !ok {
		return err
	}
	switch {
	case failure.Mentions("dubious ownership", "unsafe repository"):
		_, root, _ := strings.Cut(failure.Stderr, "--add safe.directory ")
		return fault.Input("the repository at %s belongs to another user", dir).
			Hint("run laneward as its owner, or: git config --global --add safe.directory %s", root)
	case failure.Mentions("must be run in a work tree", "bare repository"):
		return fault.Input("%s is a bare repository or a git directory, not a checkout", dir).
			Hint("run laneward in a checkout; git clone makes one")
	case failure.Mentions("not a git repository"):
		return fault.Input("%s is not in a git repository", dir).
			Hint("change to your repository, or make one with git init and a first commit")
	}
	return fault.Input("%w", err)
}

// CheckoutGit returns a client for the person's checkout, with its HEAD, index and
// config.
func (r *Repo) CheckoutGit() git.Client {
	return git.Client{GitDir: filepath.Join(r.Root, ".git"), WorkTree: r.Root}
}

// CommonGit returns a client for the repository's objects and refs. It still works
// after a linked checkout has been deleted.
func (r *Repo) CommonGit() git.Client { return git.Client{GitDir: r.CommonDir} }

// Resolve returns the commit that rev names in the checkout.
func (r *Repo) Resolve(ctx context.Context, rev string) (commit string, err error) {
	// This takes two lookups, because a rev such as :/text would read ^{commit} as
	// part of the text to search for.
	commit, err = r.CheckoutGit().Lookup(ctx, rev)
	if commit != "" {
		commit, err = r.CheckoutGit().Lookup(ctx, commit+"^{commit}")
	}
	switch {
	case commit != "" || err != nil:
		return commit, err
	case rev == "HEAD":
		return "", fault.Input("the repository at %s has no commit yet", r.Root).
			Hint("make one: git add -A && git commit -m 'First commit'")
	}
	return "", fault.Input("%q is not a commit of the repository at %s", rev, r.Root).
		Hint("name a branch, tag or commit; git branch --all lists the branches")
}

// Parent returns the first parent of commit.
func (r *Repo) Parent(ctx context.Context, commit string) (string, error) {
	return r.CommonGit().Text(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^")
}

// InHistory reports whether commit is known to be head or one of its ancestors.
func (r *Repo) InHistory(ctx context.Context, commit, head string) bool {
	return git.IsOID(commit) && r.CommonGit().IsAncestor(ctx, commit, head)
}

// PersonTips returns the commits of the checkout's HEAD and of every branch that
// is not a lane's.
func (r *Repo) PersonTips(ctx context.Context) ([]string, error) {
	branches, err := r.CommonGit().Text(ctx, "rev-parse", "--exclude=lane/*", "--branches")
	head, _ := r.CheckoutGit().Lookup(ctx, "HEAD") // the checkout may be gone
	return strings.Fields(branches + "\n" + head), err
}

// MainCheckout returns the checkout that holds the git directory, or "" if
// there is none, as for a bare repository.
func (r *Repo) MainCheckout(ctx context.Context) string {
	main, err := Find(ctx, filepath.Dir(r.CommonDir))
	if err != nil || main.CommonDir != r.CommonDir {
		return ""
	}
	return main.Root
}
