package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// CommonDirNear returns the git directory of the repository that seems to hold
// dir, or "". It starts no program, and so is only a guess: confirm it with Find.
func CommonDirNear(dir string) string {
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

// RegisteredLanes returns the names of the directories in lanes whose worktree
// is registered in commonDir. A registration moves with its repository, and no clone has it.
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

// MainCheckout returns the checkout that holds the git directory, or "" if
// there is none, as for a bare repository.
func (r *Repo) MainCheckout(ctx context.Context) string {
	main, err := Find(ctx, filepath.Dir(r.CommonDir))
	if err != nil || main.CommonDir != r.CommonDir {
		return ""
	}
	return main.Root
}

// HasMovedTo reports whether the lane's repository is now at commonDir. A copy
// has the lane's registration too, so the lane must be gone from where it was.
func (w *Worktree) HasMovedTo(ctx context.Context, commonDir string) bool {
	if w.adminDir() != "" {
		return false
	}
	if _, err := os.Stat(w.Repo.CommonDir); !fileio.IsMissing(err) {
		// Another clone may have taken its place; a repository that cannot be read may be the lane's.
		if tip, err := w.Repo.commonGit().Lookup(ctx, w.branchRef()); tip != "" || err != nil {
			return false
		}
	}
	moved := *w
	moved.Repo = &Repo{CommonDir: commonDir}
	base, _ := moved.Repo.commonGit().Lookup(ctx, w.Base+"^{commit}")
	return base != "" && moved.adminDir() != ""
}

// Relink makes the lane's files refer to w.Repo, whose git directory was at
// former. Cut short, it can be repeated.
func (w *Worktree) Relink(former string) error {
	admin := w.adminDir()
	if admin == "" {
		return fmt.Errorf("%s is not a worktree of %s", w.Path(), w.Repo.Root)
	}
	alternates := filepath.Join(w.objectsDir(), "info", "alternates")
	text, err := os.ReadFile(alternates)
	if err != nil {
		return err
	}
	_, others, _ := strings.Cut(string(text), "\n")
	if err := fileio.ReplaceFile(alternates, []byte(filepath.Join(w.Repo.CommonDir, "objects")+"\n"+others)); err != nil {
		return err
	}

	link := w.hostPath("borrowed/lfs")
	if storage, err := os.Readlink(link); err == nil && fileio.Within(storage, former) {
		_ = os.Remove(link + ".new") // left by an earlier try
		if err := os.Symlink(w.Repo.CommonDir+strings.TrimPrefix(storage, former), link+".new"); err != nil {
			return err
		}
		if err := os.Rename(link+".new", link); err != nil {
			return err
		}
	}
	return w.writeGitFile(admin)
}

// FromDir describes the lane in dir by its files alone, for when its record is
// lost. The result is fit for Evidence and Diff.
func FromDir(dir string) (*Worktree, error) {
	w := &Worktree{Dir: dir}
	alternates, err := os.ReadFile(filepath.Join(w.objectsDir(), "info", "alternates"))
	if err != nil {
		return nil, err
	}
	objects, _, _ := strings.Cut(string(alternates), "\n")
	w.Repo = &Repo{Root: strings.TrimSuffix(filepath.Dir(objects), "/.git"), CommonDir: filepath.Dir(objects)}

	// The generated git directory has the branch at the base, and no lane can write there.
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
