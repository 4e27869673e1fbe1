package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// GuessCommonDir guesses the git directory of the repository that holds dir, or
// returns "". It does not run git, so confirm the answer with Find.
func GuessCommonDir(dir string) string {
	for dir = fileio.RealPath(dir); ; dir = filepath.Dir(dir) {
		gitDir := filepath.Join(dir, ".git")
		if fileio.Exists(gitDir) {
			if linked := readPathFile(gitDir, "gitdir: "); linked != "" {
				gitDir = linked
			}
			if common := readPathFile(filepath.Join(gitDir, "commondir"), ""); common != "" {
				gitDir = common
			}
			return fileio.RealPath(gitDir)
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// RegisteredLanes returns the names of the directories in lanes whose worktree is
// registered in commonDir. This identifies a moved repository: the registrations
// move with it, and a clone does not have them.
func RegisteredLanes(commonDir, lanes string) []string {
	lanes = fileio.RealPath(lanes)
	parent := filepath.Join(commonDir, "worktrees")
	entries, _ := os.ReadDir(parent) // there may be none
	var names []string
	for _, e := range entries {
		laneDir, isLane := strings.CutSuffix(registeredGitFile(filepath.Join(parent, e.Name())), "/work/.git")
		if isLane && filepath.Dir(laneDir) == lanes {
			names = append(names, filepath.Base(laneDir))
		}
	}
	return names
}

// HasMovedTo reports whether the lane's repository has moved to commonDir. A copy
// of the repository has the lane's registration too, so the lane must also be gone
// from the old location.
func (w *Worktree) HasMovedTo(ctx context.Context, commonDir string) bool {
	if w.adminDir() != "" {
		return false
	}
	if _, err := os.Stat(w.Repo.CommonDir); !fileio.IsMissing(err) {
		// Something is still at the old location. It may be another clone. But if it
		// has the lane's branch or cannot be read, assume that it is the lane's
		// repository.
		if tip, err := w.Repo.CommonGit().Lookup(ctx, w.branchRef()); tip != "" || err != nil {
			return false
		}
	}
	moved := *w
	moved.Repo = &gitrepo.Repo{CommonDir: commonDir}
	base, _ := moved.Repo.CommonGit().Lookup(ctx, w.Base+"^{commit}")
	return base != "" && moved.adminDir() != ""
}

// Relink points the lane's files at w.Repo, whose git directory has moved there
// from former. If it is interrupted, it can be called again.
func (w *Worktree) Relink(former string) error {
	admin := w.adminDir()
	if admin == "" {
		return fmt.Errorf("%s is not a worktree of %s", w.Path(), w.Repo.Root)
	}
	alternates, err := os.ReadFile(w.alternatesFile())
	if err != nil {
		return err
	}
	_, otherLines, _ := strings.Cut(string(alternates), "\n")
	firstLine := filepath.Join(w.Repo.CommonDir, "objects")
	if err := fileio.ReplaceFile(w.alternatesFile(), []byte(firstLine+"\n"+otherLines)); err != nil {
		return err
	}
	link := w.hostPath(lfsStorageLink)
	if storage, err := os.Readlink(link); err == nil && fileio.Within(storage, former) {
		moved := w.Repo.CommonDir + strings.TrimPrefix(storage, former)
		if err := renameio.Symlink(moved, link); err != nil {
			return err
		}
	}
	return w.writeGitFile(admin)
}

// FromDir reconstructs a Worktree from the files in dir, for a lane that the store
// has lost. The result supports Evidence and Diff.
func FromDir(dir string) (*Worktree, error) {
	w := &Worktree{Dir: dir}
	alternates, err := os.ReadFile(w.alternatesFile())
	if err != nil {
		return nil, err
	}
	objects, _, _ := strings.Cut(string(alternates), "\n")
	w.Repo = &gitrepo.Repo{Root: strings.TrimSuffix(filepath.Dir(objects), "/.git"), CommonDir: filepath.Dir(objects)}

	// The generated git directory names the branch and has it at the base. It can be
	// trusted, since no lane can write there.
	head, err := os.ReadFile(filepath.Join(w.GitDir(), "HEAD"))
	if err != nil {
		return nil, err
	}
	w.Branch = strings.TrimPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	refs, err := os.ReadFile(filepath.Join(w.GitDir(), "packed-refs"))
	if err != nil {
		return nil, err
	}
	for _, line := range git.Lines(string(refs)) {
		if oid, ref, _ := strings.Cut(line, " "); ref == w.branchRef() && git.IsOID(oid) {
			w.Base = oid
			return w, nil
		}
	}
	return nil, fmt.Errorf("%s does not say which commit the lane started from", w.GitDir())
}
