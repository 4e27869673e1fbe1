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

// The host's records of the registration.
const (
	branchRecord    = "branch"  // exists once Create has made the branch
	gitFileRecord   = "pointer" // a copy of the worktree's .git file
	baseRecord      = "base"    // exists once a ref keeps the base
	unflushedRecord = "fresh"   // exists until what Create wrote is known to be on the disk
)

// baseRef keeps the base from git gc, wherever the person moves the branch.
func (w *Worktree) baseRef() string { return "refs/laneward/base/" + path.Base(w.Branch) }

// registrar is git for the lane's refs and its registration. A power cut could
// leave a ref an empty file, over which the person's git fails, so refs are synced.
func (w *Worktree) registrationGit() git.Client {
	return w.Repo.commonGit().WithConfig("core.sparseCheckout", "false").WithConfig("worktree.useRelativePaths", "false").WithConfig("core.fsync", "reference")
}

// register makes the branch and an empty worktree on it, and returns the
// worktree's directory in the repository.
func (w *Worktree) register(ctx context.Context) (admin string, err error) {
	// Git trips over another worktree that is only half registered.
	unlock, err := w.lockRepo(ctx, "worktrees")
	if err != nil {
		return "", err
	}
	defer unlock()
	// These steps are short, and an interrupted one may or may not have happened.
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
	if admin = w.adminDir(); admin == "" {
		return "", fmt.Errorf("git did not register %s as a worktree", w.Path())
	}
	return admin, w.disableSparse(ctx, admin)
}

// addWorktree has git register dir, with no files, on the lane's branch.
func (w *Worktree) addWorktree(ctx context.Context, dir string) error {
	args := []string{"worktree", "add", "--quiet", "--no-checkout", "--", dir, w.Branch}
	err := w.registrationGit().Run(ctx, args...)
	if err != nil && w.removeBlankGitFiles() {
		return w.registrationGit().Run(ctx, args...)
	}
	return err
}

// disableSparse undoes what git copies from a sparse checkout. It would clear
// the skip-worktree bits that keep placeholders out of the person's commits.
func (w *Worktree) disableSparse(ctx context.Context, admin string) error {
	config := filepath.Join(admin, "config.worktree")
	if !fileio.Exists(config) {
		return nil
	}
	return w.registrationGit().Run(ctx, "config", "--file", config, "core.sparseCheckout", "false")
}

func (w *Worktree) explainBranchError(ctx context.Context, err error) error {
	if tip, _ := w.Repo.commonGit().Lookup(ctx, w.branchRef()); tip != "" {
		return fault.Input("branch %s already exists", w.Branch).
			Hint("choose another lane id, or delete the branch: git branch -d %s", w.Branch)
	}
	if says := err.Error(); strings.Contains(says, "exists; cannot create") || strings.Contains(says, "invalid ref format") {
		return fault.Input("cannot make branch %s: %w", w.Branch, err).
			Hint("choose another lane id, or rename the branch that is in the way with git branch -m")
	}
	return err
}

// admin returns the repository's directory for this worktree, or "" if there
// is none. It asks the repository, since git gives the name of a pruned
// worktree to the next one.
func (w *Worktree) adminDir() string {
	want := filepath.Join(fileio.RealPath(w.Dir), "work", ".git")
	parent := filepath.Join(w.Repo.CommonDir, "worktrees")
	// The record is nearly always right, and spares reading every other lane's.
	if pointer, err := os.ReadFile(w.hostPath(gitFileRecord)); err == nil {
		likely := filepath.Join(parent, filepath.Base(strings.TrimSuffix(string(pointer), "\n")))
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

// registeredAt returns the .git file of the worktree that admin belongs to, or "".
func registeredGitFile(admin string) string { return readPathFile(filepath.Join(admin, "gitdir"), "") }

// pathIn returns the path that one of git's one-line files holds after prefix,
// or "". A relative one counts from the file's directory.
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

// unregister takes the worktree, its branch and the ref of its base out of the
// repository. It leaves a branch of that name that Create did not make.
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

	// `git worktree remove` would look inside the worktree.
	if admin != "" {
		if err := os.RemoveAll(admin); err != nil {
			return err
		}
		_ = os.Remove(filepath.Dir(admin)) // fails while other worktrees remain
	}
	w.removeBlankGitFiles()
	g := w.Repo.commonGit()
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
