package worktree

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Reattach puts back what the repository has lost of the lane: its registration,
// which git worktree prune can take, and the ref that keeps its base. It does
// nothing in a repository that does not have the lane's branch.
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

// registerAgain registers a worktree that has its files already. Git takes only
// an empty directory, so it is given one, and is then told that it has moved.
func (w *Worktree) registerAgain(ctx context.Context) error {
	tmp, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	standIn := filepath.Join(tmp, "work")
	if err := w.addWorktree(ctx, standIn); err != nil {
		// The person has the branch checked out elsewhere. The lane works without being registered.
		return nil //nolint:nilerr // see above
	}
	admin := readPathFile(filepath.Join(standIn, ".git"), "gitdir: ")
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
	return fileio.ReplaceFile(filepath.Join(admin, "gitdir"), []byte(filepath.Join(fileio.RealPath(w.Dir), "work", ".git")+"\n"))
}

// indexTheTip brings an index of the base up to the commits that the person
// has made on the branch. Entries that those left alone keep their flags.
func (w *Worktree) updateIndexToTip(ctx context.Context, admin string) error {
	return git.Client{GitDir: admin}.Run(ctx, "read-tree", "-m", "-i", "HEAD")
}

// pointTo makes the worktree's .git file, and the host's copy of it, name admin.
func (w *Worktree) writeGitFile(admin string) error {
	pointer := []byte("gitdir: " + admin + "\n")
	if err := fileio.ReplaceFile(w.hostPath(gitFileRecord), pointer); err != nil {
		return err
	}
	if w.Lent() || !fileio.Exists(w.Path()) {
		return nil // Reclaim puts it in place
	}
	// A rename follows no link, and leaves no moment in which git would prune the worktree.
	staged := w.hostPath(gitFileRecord + ".new")
	if err := os.WriteFile(staged, pointer, 0o644); err != nil {
		return err
	}
	return os.Rename(staged, filepath.Join(w.Path(), ".git"))
}

// laneAdmin matches the names that git gives to the registrations of lanes.
var laneAdminName = regexp.MustCompile(`^work[0-9]*$`)

// clearBlanks removes what a power cut has emptied of the lane's refs, and of any
// lane's registration, since git stops at those. It reports whether there was any.
// The caller holds the lock on worktrees.
func (w *Worktree) removeBlankGitFiles() (cleared bool) {
	for _, ref := range []string{w.branchRef(), w.baseRef()} {
		if file := filepath.Join(w.Repo.CommonDir, ref); isBlank(file) {
			cleared = os.Remove(file) == nil || cleared
		}
	}
	parent := filepath.Join(w.Repo.CommonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // there may be none
	for _, e := range entries {
		admin := filepath.Join(parent, e.Name())
		if !laneAdminName.MatchString(e.Name()) || !anyBlank(admin, "gitdir", "commondir", "HEAD") {
			continue
		}
		// One that still says where it belongs may be a worktree of the person's.
		owner := registeredGitFile(admin)
		if owner == "" || fileio.Within(owner, filepath.Dir(fileio.RealPath(w.Dir))) {
			cleared = os.RemoveAll(admin) == nil || cleared
		}
	}
	return cleared
}

// blank reports whether a file that should hold text or one of git's formats
// is empty or starts with zeros, as a power cut leaves it.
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
