package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/packcache"
)

// savedPath returns a path in the directory where rebuild keeps the irreplaceable
// files. While that directory exists, a rebuild is unfinished.
func (w *Worktree) savedPath(name string) string { return filepath.Join(w.Dir, "saved", name) }

// recordsAreDamaged reports whether a power cut damaged the files that Create
// wrote outside the worktree and the repository. If those files may never have
// reached the disk (unflushed), a missing file counts as damage too.
func (w *Worktree) recordsAreDamaged(unflushed bool) bool {
	if fileio.Exists(w.savedPath("")) {
		return true
	}
	records := []string{"host/" + baselineRecord, "host/HEAD", "host/config", "objects/info/alternates", "git/HEAD", "git/config", "git/index", "git/packed-refs"}
	for _, name := range records {
		file := filepath.Join(w.Dir, name)
		if isBlank(file) || unflushed && !fileio.Exists(file) {
			return true
		}
	}
	if anyBlank(w.Dir, "host/shallow", "git/shallow") || unflushed && !fileio.Exists(w.Path()) {
		return true
	}
	if hasIncompletePack(w.GitDir()) {
		return true
	}
	base, err := w.loadBaseline()
	if err != nil {
		return !fileio.IsMissing(err)
	}
	return w.submoduleGitDirsAreDamaged(base.Submodules, unflushed)
}

// hasIncompletePack reports whether a power cut damaged a pack of a generated git directory.
func hasIncompletePack(gitDir string) bool {
	packs, _ := fs.Glob(os.DirFS(gitDir), "objects/pack/pack-*.pack") // the pattern is valid
	return slices.ContainsFunc(packs, func(pack string) bool {
		return !packcache.IsComplete(filepath.Join(gitDir, strings.TrimSuffix(pack, ".pack")))
	})
}

// repairRegistration recreates the lane's refs, its registration and its .git file
// if a power cut has left them blank.
func (w *Worktree) repairRegistration(ctx context.Context) error {
	branchLost := isBlank(filepath.Join(w.Repo.CommonDir, w.branchRef()))
	baseRefLost := isBlank(filepath.Join(w.Repo.CommonDir, w.baseRef()))
	admin := w.adminDir()
	if admin == "" || branchLost || baseRefLost || anyBlank(admin, "commondir", "HEAD", "index") {
		if err := w.dropRegistration(ctx, admin, branchLost); err != nil {
			return err
		}
		return w.Reattach(ctx)
	}
	if anyBlank(w.Dir, "host/"+gitFileRecord, "work/.git") {
		return w.writeGitFile(admin)
	}
	return nil
}

// dropRegistration removes a damaged registration, so that Reattach can make a new
// one. If the branch was lost, it makes that again at the base.
func (w *Worktree) dropRegistration(ctx context.Context, admin string, branchLost bool) error {
	unlock, err := w.lockRepo(ctx, "worktrees")
	if err != nil {
		return err
	}
	defer unlock()
	w.removeBlankGitFiles()
	if err := os.RemoveAll(admin); err != nil {
		return err
	}
	if !branchLost {
		return nil
	}
	return w.registrationGit().Run(ctx, "update-ref", w.branchRef(), w.Base)
}

// rebuild creates the lane again, but keeps what cannot be recreated: the
// worktree, the quarantine, the judged objects and the commits on the branch.
// remask supplies the masked files if the baseline is lost. rebuild leaves the
// worktree lent. If it is interrupted, it can be called again.
func (w *Worktree) rebuild(ctx context.Context, remask func() (GivenFiles, error)) error {
	given, err := w.Given()
	var oldBaseline []byte
	if err == nil {
		oldBaseline, err = os.ReadFile(w.hostPath(baselineRecord))
	} else {
		given, err = remask()
	}
	if err != nil {
		return err
	}
	if err := w.saveForRebuild(ctx); err != nil {
		return err
	}
	if err := w.Recreate(ctx, given); err != nil {
		return err
	}
	if oldBaseline != nil {
		if err := fileio.ReplaceFile(w.hostPath(baselineRecord), oldBaseline); err != nil {
			return err
		}
	}
	return w.restoreSaved(ctx)
}

// irreplaceable lists the paths in a lane's directory that rebuild keeps.
var irreplaceable = []string{
	"work", "aside", "objects",
	"host/" + setupRecord, "host/" + layersRecord, "host/" + usedRecord, "host/" + lentRecord, "host/" + withheldRecord, "host/" + appliedRecord,
}

// savedTipFile holds the branch's commit during a rebuild.
const savedTipFile = "tip"

// saveForRebuild moves the irreplaceable files to savedPath, and notes the
// branch's commit there.
func (w *Worktree) saveForRebuild(ctx context.Context) error {
	if err := os.MkdirAll(w.savedPath("host"), 0o700); err != nil {
		return err
	}
	tip, err := w.Repo.CommonGit().Lookup(ctx, w.branchRef())
	if err != nil {
		return err
	}
	if tip != "" && tip != w.Base {
		if err := fileio.ReplaceFile(w.savedPath(savedTipFile), []byte(tip)); err != nil {
			return err
		}
	}
	for _, name := range irreplaceable {
		if fileio.Exists(w.savedPath(name)) {
			continue // an interrupted rebuild saved it, and what is in its place now is only a fresh copy
		}
		if err := os.Rename(filepath.Join(w.Dir, name), w.savedPath(name)); err != nil && !fileio.IsMissing(err) {
			return err
		}
	}
	return nil
}

// restoreSaved moves the saved files back into the newly created lane.
func (w *Worktree) restoreSaved(ctx context.Context) error {
	if tip, err := os.ReadFile(w.savedPath(savedTipFile)); err == nil && git.IsOID(string(tip)) {
		if err := w.registrationGit().Run(ctx, "update-ref", w.branchRef(), string(tip)); err != nil {
			return err
		}
		if err := w.updateIndexToTip(ctx, w.adminDir()); err != nil {
			return err
		}
	}
	if fileio.Exists(w.savedPath("objects")) {
		if err := os.RemoveAll(w.savedPath("objects/info")); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(w.objectsDir(), "info"), w.savedPath("objects/info")); err != nil {
			return err
		}
	}
	// The records no longer show the power cut. Leave a blank canary, so that the
	// next Repair still sees it if this one is interrupted.
	if err := os.WriteFile(w.hostPath(canaryRecord), nil, 0o600); err != nil {
		return err
	}
	// Mark the worktree as lent, so that Reclaim checks it for hazards. A container
	// may have been the last to write to it.
	if err := os.WriteFile(w.hostPath(lentRecord), nil, 0o600); err != nil {
		return err
	}
	for _, name := range irreplaceable {
		if !fileio.Exists(w.savedPath(name)) {
			continue
		}
		if err := dirtree.RemoveAll(filepath.Join(w.Dir, name)); err != nil {
			return err
		}
		if err := os.Rename(w.savedPath(name), filepath.Join(w.Dir, name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(w.savedPath(""))
}
