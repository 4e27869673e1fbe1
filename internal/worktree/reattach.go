package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Reattach restores the lane's base ref and its registration, which `git worktree
// prune` can delete. It does nothing in a repository that does not have the lane's
// branch.
func (w *Worktree) Reattach(ctx context.Context) error {
	if !fileio.Exists(w.Repo.CommonDir) || !fileio.Exists(w.Path()) {
		return nil
	}
	if w.adminDir() != "" && fileio.Exists(w.hostPath(baseRecord)) {
		return nil
	}
	unlock, err := w.lockRepo(ctx, "worktrees")
	if err != nil {
		return err
	}
	defer unlock()
	ctx = context.WithoutCancel(ctx)

	g := w.registrationGit()
	base, err := g.Lookup(ctx, w.Base+"^{commit}")
	if err != nil {
		return err
	}
	if base == "" {
		return fault.Input("the repository at %s does not have the lane's base, %.12s", w.Repo.Root, w.Base).
			Hint("if you moved the lane's repository, run any laneward command in its new place; otherwise fetch that commit, or take what you need from %s and: laneward rm --force %s",
				w.Path(), filepath.Base(w.Dir))
	}
	if tip, err := g.Lookup(ctx, w.branchRef()); tip == "" {
		return err
	}
	if err := g.Run(ctx, "update-ref", w.baseRef(), w.Base); err != nil {
		return err
	}
	if w.adminDir() == "" {
		if err := w.registerAgain(ctx); err != nil {
			return err
		}
	}
	return os.WriteFile(w.hostPath(baseRecord), nil, 0o600)
}

// registerAgain registers a worktree that already has its files. Git registers
// only an empty directory, so this registers a temporary one and then points the
// registration at the real worktree.
func (w *Worktree) registerAgain(ctx context.Context) error {
	tmp, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	empty := filepath.Join(tmp, "work")
	if err := w.addWorktree(ctx, empty); err != nil {
		// The person has the branch checked out elsewhere. The lane works without being registered.
		return nil //nolint:nilerr // see above
	}
	admin := readPathFile(filepath.Join(empty, ".git"), "gitdir: ")
	if err := fileio.CopyFile(filepath.Join(w.GitDir(), "index"), filepath.Join(admin, "index")); err != nil {
		return err
	}
	if err := w.updateIndexToTip(ctx, admin); err != nil {
		return err
	}
	if err := w.disableSparse(ctx, admin); err != nil {
		return err
	}
	if err := w.writeGitFile(admin); err != nil {
		return err
	}
	gitFile := filepath.Join(fileio.RealPath(w.Dir), "work", ".git")
	return fileio.ReplaceFile(filepath.Join(admin, "gitdir"), []byte(gitFile+"\n"))
}

// updateIndexToTip updates an index of the base to include the commits that the
// person has made on the branch. Entries that those commits did not change keep
// their flags.
func (w *Worktree) updateIndexToTip(ctx context.Context, admin string) error {
	return git.Client{GitDir: admin}.Run(ctx, "read-tree", "-m", "-i", "HEAD")
}

// writeGitFile points the worktree's .git file, and the host's copy of it, at
// admin.
func (w *Worktree) writeGitFile(admin string) error {
	content := []byte("gitdir: " + admin + "\n")
	if err := fileio.ReplaceFile(w.hostPath(gitFileRecord), content); err != nil {
		return err
	}
	if w.IsLent() || !fileio.Exists(w.Path()) {
		return nil // Reclaim puts it in place
	}
	// A rename follows no symlink, and leaves no moment without a .git in which git
	// would prune the worktree. The temporary file is in the host directory, so that
	// a kill cannot add it to the lane's change.
	return renameio.WriteFile(filepath.Join(w.Path(), ".git"), content, 0o644, renameio.WithTempDir(w.hostPath("")))
}

// laneAdminName matches the names that git gives to the adminDir of a lane.
var laneAdminName = lazyregexp.New(`^work[0-9]*$`)

// removeBlankGitFiles removes this lane's refs, and any lane's registration, if a
// power cut has left them blank, because git fails on such files. It reports
// whether it removed anything. The caller must hold the "worktrees" lock.
func (w *Worktree) removeBlankGitFiles() (removed bool) {
	for _, ref := range []string{w.branchRef(), w.baseRef()} {
		file := filepath.Join(w.Repo.CommonDir, ref)
		if !isBlank(file) {
			continue
		}
		if err := os.Remove(file); err == nil {
			removed = true
		}
	}
	parent := filepath.Join(w.Repo.CommonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // there may be none
	for _, e := range entries {
		admin := filepath.Join(parent, e.Name())
		if !laneAdminName.MatchString(e.Name()) || !anyBlank(admin, "gitdir", "commondir", "HEAD") {
			continue
		}
		// Leave a registration that points outside the lanes' directory. It may be one
		// of the person's own worktrees.
		owner := registeredGitFile(admin)
		if owner != "" && !fileio.Within(owner, filepath.Dir(fileio.RealPath(w.Dir))) {
			continue
		}
		if err := os.RemoveAll(admin); err == nil {
			removed = true
		}
	}
	return removed
}

// isBlank reports whether a file is empty or starts with a zero byte, as a power
// cut can leave it. Use it only for text and git's own formats, which never start
// that way.
func isBlank(name string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	var first [1]byte
	_, _ = f.Read(first[:]) // an empty file leaves it zero
	return first[0] == 0
}

func anyBlank(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isBlank(filepath.Join(dir, name)) })
}
