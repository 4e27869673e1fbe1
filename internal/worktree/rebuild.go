package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/packcache"
)

// saved is where rebuild keeps what cannot be made again. While that directory
// exists, a rebuild is unfinished.
func (w *Worktree) savedPath(name string) string { return filepath.Join(w.Dir, "saved", name) }

// recordsAreDamaged looks at what Create wrote outside the worktree and the
// repository. In a fresh lane, a file that is missing counts too.
func (w *Worktree) recordsAreDamaged(fresh bool) bool {
	if fileio.Exists(w.savedPath("")) {
		return true
	}
	records := []string{"host/" + baselineRecord, "host/HEAD", "host/config", "objects/info/alternates", "git/HEAD", "git/config", "git/index", "git/packed-refs"}
	for _, name := range records {
		file := filepath.Join(w.Dir, name)
		if isBlank(file) || fresh && !fileio.Exists(file) {
			return true
		}
	}
	if anyBlank(w.Dir, "host/shallow", "git/shallow") || fresh && !fileio.Exists(w.Path()) {
		return true
	}
	packs, _ := fs.Glob(os.DirFS(w.packDir()), "pack-*.pack") // the pattern is valid
	for _, pack := range packs {
		if !packcache.IsComplete(filepath.Join(w.packDir(), strings.TrimSuffix(pack, ".pack"))) {
			return true
		}
	}
	_, err := w.loadBaseline()
	return err != nil && !fileio.IsMissing(err)
}

// mendRegistration makes again what a cut has emptied in the repository, and the pointer to it.
func (w *Worktree) repairRegistration(ctx context.Context) error {
	refs := filepath.Join(w.Repo.CommonDir, w.branchRef())
	branchLost := isBlank(refs)
	admin := w.adminDir()
	whole := admin != "" && !branchLost && !anyBlank(admin, "commondir", "HEAD", "index") && !isBlank(filepath.Join(w.Repo.CommonDir, w.baseRef()))
	if whole {
		if anyBlank(w.Dir, "host/"+gitFileRecord, "work/.git") {
			return w.writeGitFile(admin)
		}
		return nil
	}

	unlock, err := w.lockRepo(ctx, "worktrees")
	if err != nil {
		return err
	}
	w.removeBlankGitFiles()
	err = os.RemoveAll(admin)
	if err == nil && branchLost {
		err = w.registrationGit().Run(ctx, "update-ref", w.branchRef(), w.Base)
	}
	unlock()
	if err != nil {
		return err
	}
	return w.Reattach(ctx)
}

// rebuild makes the lane again around the files that cannot be made again: the
// worktree, what was moved aside, the judged objects, and commits on the branch.
// It leaves the worktree lent. Cut short at any point, it can be repeated.
func (w *Worktree) rebuild(ctx context.Context, remask func() (map[string][]byte, error)) error {
	masked, err := w.Masked()
	var record []byte
	if err == nil {
		record, err = os.ReadFile(w.hostPath(baselineRecord))
	} else {
		masked, err = remask()
	}
	if err != nil {
		return err
	}
	if err := w.saveForRebuild(ctx); err != nil {
		return err
	}
	if err := w.Remake(ctx, masked); err != nil {
		return err
	}
	if record != nil {
		if err := fileio.ReplaceFile(w.hostPath(baselineRecord), record); err != nil {
			return err
		}
	}
	return w.restoreSaved(ctx)
}

// irreplaceable is what rebuild keeps of a lane's directory.
var irreplaceable = []string{"work", "aside", "objects", "host/" + setupRecord, "host/" + usedRecord, "host/" + lentRecord, "host/" + withheldRecord}

const savedTipFile = "tip"

func (w *Worktree) saveForRebuild(ctx context.Context) error {
	if err := os.MkdirAll(w.savedPath("host"), 0o700); err != nil {
		return err
	}
	tip, err := w.Repo.commonGit().Lookup(ctx, w.branchRef())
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
			continue // by an earlier try, so what is in its place is that try's
		}
		if err := os.Rename(filepath.Join(w.Dir, name), w.savedPath(name)); err != nil && !fileio.IsMissing(err) {
			return err
		}
	}
	return nil
}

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
	// The records are whole again. Should Mend be interrupted, this still tells of the cut.
	if err := os.WriteFile(w.hostPath(canaryRecord), nil, 0o600); err != nil {
		return err
	}
	// A container may have had the saved worktree last, so Reclaim is to sweep it.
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
