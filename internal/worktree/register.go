package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// The records that register writes.
const (
	branchRecord    = "branch"  // exists once Create has made the branch
	gitFileRecord   = "pointer" // a copy of the worktree's .git file
	baseRecord      = "base"    // exists once the base ref has been made
	unflushedRecord = "fresh"   // exists until Create's files are known to be on disk
)

// baseRef returns the ref that protects the base from git gc, wherever the person
// moves the branch.
func (w *Worktree) baseRef() string { return "refs/laneward/base/" + path.Base(w.Branch) }

// registrationGit returns the client that writes the lane's refs and registers its
// worktree. It syncs refs to disk, because a power cut could leave one empty,
// which breaks the person's git.
func (w *Worktree) registrationGit() git.Client {
	return w.Repo.CommonGit().
		WithConfig("core.sparseCheckout", "false").
		WithConfig("worktree.useRelativePaths", "false").
		WithConfig("core.fsync", "reference")
}

// register makes the branch, the base ref and an empty worktree, and returns the
// worktree's adminDir.
func (w *Worktree) register(ctx context.Context) (admin string, err error) {
	// Git fails if it sees another worktree that is only half registered.
	unlock, err := w.lockRepo(ctx, "worktrees")
	if err != nil {
		return "", err
	}
	defer unlock()
	// Ignore cancellation. These steps are short, and after an interrupted one it
	// would be unknown whether it took effect.
	ctx = context.WithoutCancel(ctx)

	g := w.registrationGit()
	refs := fmt.Sprintf("create %s %s\nupdate %s %[2]s\n", w.branchRef(), w.Base, w.baseRef())
	if err := g.WithStdin(strings.NewReader(refs)).Run(ctx, "update-ref", "-m", "laneward: created", "--stdin"); err != nil {
		return "", w.explainBranchError(ctx, err)
	}
	for _, record := range []string{branchRecord, baseRecord, unflushedRecord} {
		if err := os.WriteFile(w.hostPath(record), nil, 0o600); err != nil {
			undo := fmt.Sprintf("delete %s\ndelete %s\n", w.branchRef(), w.baseRef())
			return "", errors.Join(err, g.WithStdin(strings.NewReader(undo)).Run(ctx, "update-ref", "--stdin"))
		}
	}
	if err := w.addWorktree(ctx, w.Path()); err != nil {
		return "", err
	}
	if err := fileio.CopyFile(filepath.Join(w.Path(), ".git"), w.hostPath(gitFileRecord)); err != nil {
		return "", err
	}
	admin = w.adminDir()
	if admin == "" {
		return "", fmt.Errorf("git did not register %s as a worktree", w.Path())
	}
	return admin, w.disableSparse(ctx, admin)
}

// addWorktree registers dir as a worktree on the lane's branch, without checking
// out files. If git fails over files that a power cut has emptied, it removes them
// and tries again.
func (w *Worktree) addWorktree(ctx context.Context, dir string) error {
	args := []string{"worktree", "add", "--quiet", "--no-checkout", "--", dir, w.Branch}
	err := w.registrationGit().Run(ctx, args...)
	if err == nil {
		return nil
	}
	if removed := w.removeBlankGitFiles(); !removed {
		return err
	}
	return w.registrationGit().Run(ctx, args...)
}

// disableSparse switches off the sparse checkout that git copies from the person's
// checkout to a new worktree. It would clear the skip-worktree marks that keep
// masked files out of the person's commits.
func (w *Worktree) disableSparse(ctx context.Context, admin string) error {
	config := filepath.Join(admin, "config.worktree")
	if !fileio.Exists(config) {
		return nil
	}
	return w.registrationGit().Run(ctx, "config", "--file", config, "core.sparseCheckout", "false")
}

// explainBranchError adds a hint to git's failure to make the branch, if the cause
// is the branch's name.
func (w *Worktree) explainBranchError(ctx context.Context, err error) error {
	if tip, _ := w.Repo.CommonGit().Lookup(ctx, w.branchRef()); tip != "" {
		return fault.Input("branch %s already exists", w.Branch).
			Hint("choose another lane id, or delete the branch: git branch -d %s", w.Branch)
	}
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.Mentions("exists; cannot create", "invalid ref format") {
		return fault.Input("cannot make branch %s: %w", w.Branch, err).
			Hint("choose another lane id, or rename the branch that is in the way with git branch -m")
	}
	return err
}

// adminDir returns the directory in the repository where git keeps this worktree's
// HEAD and index, .git/worktrees/NAME, or "" if the worktree is not registered. It
// checks that the directory points back here, because git reuses the name of a
// pruned worktree.
func (w *Worktree) adminDir() string {
	want := filepath.Join(fileio.RealPath(w.Dir), "work", ".git")
	parent := filepath.Join(w.Repo.CommonDir, "worktrees")
	// Try the recorded name first. It is nearly always right, and saves reading
	// every other lane's registration.
	if gitFile, err := os.ReadFile(w.hostPath(gitFileRecord)); err == nil {
		likely := filepath.Join(parent, filepath.Base(strings.TrimSuffix(string(gitFile), "\n")))
		if registeredGitFile(likely) == want {
			return likely
		}
	}
	entries, _ := os.ReadDir(parent)
	for _, e := range entries {
		if admin := filepath.Join(parent, e.Name()); registeredGitFile(admin) == want {
			return admin
		}
	}
	return ""
}

// registeredGitFile returns the path of the .git file of the worktree that admin
// belongs to, or "".
func registeredGitFile(admin string) string { return readPathFile(filepath.Join(admin, "gitdir"), "") }

// readPathFile reads one of git's one-line files, and returns the path that
// follows prefix, or "". It resolves a relative path from the file's directory.
func readPathFile(file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := os.ReadFile(file)
	name, ok := strings.CutPrefix(strings.TrimSuffix(string(data), "\n"), prefix)
	switch {
	case !ok || name == "":
		return ""
	case filepath.IsAbs(name):
		return name
	}
	return filepath.Join(filepath.Dir(file), name)
}

// unregister removes the worktree's registration, its branch and its base ref from
// the repository. It leaves a branch of that name alone if Create did not make it.
func (w *Worktree) unregister(ctx context.Context) error {
	admin := w.adminDir()
	if !fileio.Exists(w.Repo.CommonDir) || admin == "" && !fileio.Exists(w.hostPath(branchRecord)) {
		return nil
	}
	unlock, err := w.lockRepo(ctx, "worktrees")
	if err != nil {
		return err
	}
	defer unlock()

	// Delete the registration directly, since `git worktree remove` would read the
	// worktree.
	if admin != "" {
		if err := os.RemoveAll(admin); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(admin)) // fails while other worktrees remain
	}
	w.removeBlankGitFiles()
	g := w.Repo.CommonGit()
	tip, err := g.Lookup(ctx, w.branchRef())
	if err != nil {
		return err
	}
	if tip != "" {
		// Unlike update-ref, this refuses a branch that the person has checked out.
		if err := g.Run(ctx, "branch", "--quiet", "-D", "--", w.Branch); err != nil {
			return err
		}
	}
	return g.Run(ctx, "update-ref", "-d", w.baseRef())
}
