package worktree

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// lfsObjectsDir, in a git directory, holds the content of LFS files.
const lfsObjectsDir = "lfs/objects"

// shareLFSObjects puts the content of the base's LFS files into GitDir, for the lane's
// git to restore them from. Call it after the first checkout: git-lfs has then linked
// those objects, and no others of the person's, into the host directory.
func (w *Worktree) shareLFSObjects() error {
	from, to := w.hostPath(lfsObjectsDir), filepath.Join(w.GitDir(), lfsObjectsDir)
	if !fileio.Exists(from) {
		return nil
	}
	share := fileio.LinkFile
	if fileio.Exists("/sys/fs/selinux/enforce") {
		share = fileio.CopyFile // GitDir is labelled for containers, and a link would pass that on to the person's file
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		}
		return share(filepath.Join(from, name), filepath.Join(to, name))
	})
}
