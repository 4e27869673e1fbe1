package worktree

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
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

// checkoutGit returns a client for the person's checkout, with its HEAD, index and
// config.
func (r *Repo) checkoutGit() git.Client {
	return git.Client{GitDir: filepath.Join(r.Root, ".git"), WorkTree: r.Root}
}

// commonGit returns a client for the repository's objects and refs. It still works
// after a linked checkout has been deleted.
func (r *Repo) commonGit() git.Client { return git.Client{GitDir: r.CommonDir} }

// Resolve returns the commit that rev names in the checkout.
func (r *Repo) Resolve(ctx context.Context, rev string) (commit string, err error) {
	// This takes two lookups, because a rev such as :/text would read ^{commit} as
	// part of the text to search for.
	commit, err = r.checkoutGit().Lookup(ctx, rev)
	if commit != "" {
		commit, err = r.checkoutGit().Lookup(ctx, commit+"^{commit}")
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
	return r.commonGit().Text(ctx, "rev-parse", "--verify", "--end-of-options", commit+"^")
}

// InHistory reports whether commit is known to be head or one of its ancestors.
func (r *Repo) InHistory(ctx context.Context, commit, head string) bool {
	return git.IsOID(commit) && r.commonGit().IsAncestor(ctx, commit, head)
}

// Files lists what a lane gets of commit, in git's order: everything, or in a sparse
// partial clone what is in the checkout's cone.
func (r *Repo) Files(ctx context.Context, commit string) ([]git.Entry, error) {
	if r.keepsCone(ctx) {
		return r.filesInCone(ctx, commit)
	}
	if err := r.fetchFiles(ctx, commit); err != nil {
		return nil, err
	}
	return r.commonGit().Files(ctx, commit)
}

// isPartialClone reports whether the repository fetches objects on demand.
func (r *Repo) isPartialClone() bool {
	packs, _ := os.ReadDir(filepath.Join(r.CommonDir, "objects", "pack"))
	return slices.ContainsFunc(packs, func(e fs.DirEntry) bool { return strings.HasSuffix(e.Name(), ".promisor") })
}

// fetchFiles makes a partial clone fetch the files of one commit. It diffs the
// commit against the empty tree, because a diff fetches all files in one request
// and ls-tree would fetch them one by one.
func (r *Repo) fetchFiles(ctx context.Context, commit string) error {
	if !r.isPartialClone() {
		return nil
	}
	emptyTree, err := r.commonGit().Text(ctx, "hash-object", "-t", "tree", "--stdin")
	if err == nil {
		err = r.commonGit().Run(ctx, "diff-tree", "-r", "--shortstat", "--no-textconv", "--end-of-options", emptyTree, commit)
	}
	if err != nil {
		return errCannotFetch(commit, err)
	}
	return nil
}

// Blob returns a file's content as git stores it.
func (r *Repo) Blob(ctx context.Context, oid string) ([]byte, error) {
	return r.commonGit().Blob(ctx, oid)
}

// Status describes the uncommitted state of the checkout.
type Status struct {
	// Dirty says that tracked files have uncommitted changes.
	Dirty bool
	// Untracked lists the files whose names matched among those that are untracked, ignored,
	// or staged and in no commit yet. Each is a regular file or a symlink to one.
	Untracked []string
}

// Status reports whether the checkout is dirty, and finds the untracked files
// whose base name matches. It enters neither ignored directories nor nested
// repositories.
func (r *Repo) Status(ctx context.Context, match func(base string) bool) (s Status, err error) {
	records, err := r.statusRecords(ctx)
	for _, record := range records {
		state, name := record[:2], record[3:]
		isTracked := state != "??" && state != "!!"
		isNew := !isTracked || strings.Contains(state, "A")
		s.Dirty = s.Dirty || isTracked
		if !isNew || !match(path.Base(name)) {
			continue
		}
		if info, err := os.Stat(filepath.Join(r.Root, name)); err == nil && info.Mode().IsRegular() {
			s.Untracked = append(s.Untracked, name)
		}
	}
	slices.Sort(s.Untracked)
	return s, err
}

// statusRecords returns the records of `git status --porcelain`, with untracked and ignored files.
func (r *Repo) statusRecords(ctx context.Context) ([]string, error) {
	config, err := r.checkoutGit().Config(ctx)
	if err != nil {
		return nil, err
	}
	return r.withoutFilters(config).List(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", "--untracked-files=all", "--ignored=matching")
}

// withoutFilters is checkoutGit with every filter of config switched off except LFS,
// because after an Apply a filter's script may be one that a lane wrote.
func (r *Repo) withoutFilters(config map[string]string) git.Client {
	g := r.checkoutGit()
	for key := range config {
		if strings.HasPrefix(key, "filter.") && (!strings.HasPrefix(key, "filter.lfs.") || !usesLFS(config)) {
			g = g.WithConfig(key, "")
		}
	}
	return g
}

// usesLFS reports whether the config enables git-lfs and the program is installed.
func usesLFS(config map[string]string) bool {
	return config["filter.lfs.clean"]+config["filter.lfs.process"] != "" && git.LookPath("git-lfs") != ""
}

// IsTracked reports whether the checkout's index holds a file.
func (r *Repo) IsTracked(ctx context.Context, name string) (bool, error) {
	found, err := r.checkoutGit().List(ctx, "ls-files", "-z", "--", ":(literal)"+name)
	return len(found) > 0, err
}

// Unignored lists the files beneath a directory of the checkout, tracked or not,
// that git does not ignore. The paths are relative to that directory.
func (r *Repo) Unignored(ctx context.Context, dir string) ([]string, error) {
	g := r.checkoutGit()
	g.Dir = dir
	names, err := g.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	slices.Sort(names)
	return slices.Compact(names), err
}
