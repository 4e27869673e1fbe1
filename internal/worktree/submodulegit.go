package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/quote"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// activeSubmodulesConfig makes git treat every submodule as initialised, which
// otherwise takes its URL.
const activeSubmodulesConfig = "[submodule]\n\tactive = .\n"

// GitDirs returns gitDir, which is GitDir or a copy that Export made, and the git
// directories of the submodules in it. Git trusts each only if its user owns it.
func (w *Worktree) GitDirs(gitDir string) []string {
	return gitDirsOf(gitDir, w.Submodules())
}

func gitDirsOf(gitDir string, pins submodule.Pins) []string {
	dirs := []string{gitDir}
	for _, pin := range pins {
		dirs = append(dirs, filepath.Join(gitDir, pins.GitDir(pin.Path)))
	}
	return dirs
}

// writeSubmoduleGitDirs generates a git directory for each submodule, inside GitDir.
// hostGit reads the submodules' objects from there too, so the lane does not depend on
// what becomes of the person's clones.
func (w *Worktree) writeSubmoduleGitDirs(ctx context.Context, located submodule.Located, personConfig map[string]string) error {
	if len(located.Found) == 0 {
		return nil
	}
	tmp, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	made := make([]string, len(located.Found))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, found := range located.Found {
		group.Go(func() (err error) {
			made[i], err = w.generateSubmoduleGitDir(ctx, filepath.Join(tmp, fmt.Sprint(i)), found, personConfig)
			if err != nil {
				return fmt.Errorf("copy the submodule %s: %w", quote.Name(found.Path), err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	pins := located.Pins()
	for i, found := range located.Found {
		gitDir := filepath.Join(w.GitDir(), pins.GitDir(found.Path))
		if err := os.MkdirAll(filepath.Dir(gitDir), 0o755); err != nil {
			return err
		}
		if err := os.Rename(made[i], gitDir); err != nil {
			return err
		}
		if err := appendToFile(w.alternatesFile(), filepath.Join(gitDir, "objects")+"\n"); err != nil {
			return err
		}
		if storage := filepath.Join(found.Clone.CommonDir, "lfs"); fileio.Exists(storage) {
			if err := w.borrowLFS(fmt.Sprint("borrowed-", i), storage); err != nil {
				return err
			}
		}
	}
	return appendToFile(filepath.Join(w.GitDir(), "config"), activeSubmodulesConfig)
}

// generateSubmoduleGitDir makes a git directory in dir that holds the pinned commit, its
// history and its tags, and nothing else of the clone. It returns that git directory.
func (w *Worktree) generateSubmoduleGitDir(ctx context.Context, dir string, found submodule.Found, personConfig map[string]string) (string, error) {
	// The submodule is packed as a lane on its clone would be, with a cache of its own.
	sub := &Worktree{
		Repo: gitrepo.OfClone(found.Clone), Dir: dir, Branch: w.Branch, Base: found.Commit,
		Cache: filepath.Join(w.Cache, "submodules", fmt.Sprintf("%.8x", sha256.Sum256([]byte(found.Path)))),
	}
	if err := os.MkdirAll(sub.hostPath(""), 0o700); err != nil {
		return "", err
	}
	if err := sub.writeHostGitDir(nil); err != nil {
		return "", err
	}
	config := git.SharedConfig(found.Commit, personConfig) + laneGitConfig + activeSubmodulesConfig
	if err := sub.writeGitDirSkeleton(sub.GitDir(), config); err != nil {
		return "", err
	}
	if err := sub.linkPacks(ctx); err != nil {
		return "", err
	}
	tags, err := found.Clone.Git().Text(ctx, "for-each-ref", "--merged="+found.Commit, "--format=%(objectname) %(refname)", "refs/tags")
	if err != nil {
		return "", err
	}
	files := map[string][]byte{"HEAD": []byte(found.Commit + "\n")}
	if tags != "" {
		revs := []string{"^" + found.Commit}
		for _, line := range git.Lines(tags) {
			oid, _, _ := strings.Cut(line, " ")
			revs = append(revs, oid)
		}
		if _, err := sub.writePack(ctx, revs); err != nil {
			return "", err
		}
		files["packed-refs"] = []byte(tags + "\n")
	}
	return sub.GitDir(), fileio.WriteFiles(sub.GitDir(), files)
}

// borrowLFS lets hostGit read the LFS files in storage. git-lfs looks for storage only
// beside an alternate, so this adds an empty one in the host's directory name.
func (w *Worktree) borrowLFS(name, storage string) error {
	empty := w.hostPath(name + "/objects")
	if err := os.MkdirAll(empty, 0o700); err != nil {
		return err
	}
	if err := os.Symlink(storage, w.hostPath(name+"/lfs")); err != nil {
		return err
	}
	return appendToFile(w.alternatesFile(), empty+"\n")
}

func appendToFile(name, text string) error {
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(data, text...), 0o600) // the file keeps its mode
}

// submoduleGitDirsAreDamaged is recordsAreDamaged for the git directories of pins.
func (w *Worktree) submoduleGitDirsAreDamaged(pins submodule.Pins, unflushed bool) bool {
	for _, dir := range gitDirsOf(w.GitDir(), pins)[1:] {
		if anyBlank(dir, "HEAD", "config", "index", "packed-refs", "shallow") || hasIncompletePack(dir) {
			return true
		}
		for _, name := range []string{"HEAD", "config", "index"} {
			if unflushed && !fileio.Exists(filepath.Join(dir, name)) {
				return true
			}
		}
	}
	return false
}
