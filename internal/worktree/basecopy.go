package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// A base copy is a checkout that the checks of many lanes start on, through an overlay. Only
// the host has written it. It serves any base that is close to its own, since ExportOver
// writes the difference. Its directory holds these.
const (
	baseCopyWork   = "work"
	baseCopyGit    = "git" // the indexes that describe work, where a generated git directory has them
	baseCopyRecord = "files"
)

// A base of up to this size is quickly written whole, and then behaves in every way like a plain directory.
const (
	maxPlainFiles = 500
	maxPlainBytes = 16 << 20
)

// baseCopyFiles is the record of a base copy.
type baseCopyFiles struct {
	Commit string
	Files  map[string]baselineFile
}

// BaseCopyWork returns the directory of a base copy that lies beneath the checks' files.
func BaseCopyWork(baseCopy string) string { return filepath.Join(baseCopy, baseCopyWork) }

// BaseCopyKind returns a text that is equal for the lanes that can use each other's base
// copies. It returns "" if the base is too small to be worth one.
func (w *Worktree) BaseCopyKind() (string, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return "", err
	}
	if files, bytes := base.size(); files <= maxPlainFiles && bytes <= maxPlainBytes {
		return "", nil
	}
	config, err := os.ReadFile(w.hostPath("config")) // which has the line endings
	kind := fmt.Sprintf("%q %q %q", config, base.Attributes, base.Submodules)
	if len(base.Outside) > 0 {
		kind += fmt.Sprintf(" %s %q", w.Base, base.Outside)
	}
	return kind, err
}

func (b *baseline) size() (files int, bytes int64) {
	for _, file := range b.Files {
		bytes += file.Size
	}
	return len(b.Files), bytes
}

// WriteBaseCopy fills an empty directory with a base copy. That has none of the given
// files, which are this lane's alone, and nothing at their paths.
func (w *Worktree) WriteBaseCopy(ctx context.Context, dir string) error {
	base, err := w.loadBaseline()
	if err != nil {
		return err
	}
	work, gitDir := BaseCopyWork(dir), filepath.Join(dir, baseCopyGit)
	for _, made := range append(gitDirsOf(gitDir, base.Submodules), work) {
		if err := os.MkdirAll(made, 0o755); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := w.checkOutTracked(ctx, base, root, gitDir); err != nil {
		return err
	}
	if err := writeSubmoduleGitFiles(root, base.Submodules); err != nil {
		return err
	}

	// What is on the disk can differ from the lane's baseline, as when LFS has fetched a file since.
	written := &baseline{Files: maps.Clone(base.Files), Ignores: map[string][]byte{}, Attributes: map[string][]byte{}}
	for name := range base.Masked {
		delete(written.Files, name)
		if err := root.RemoveAll(name); err != nil {
			return err
		}
		fileio.PruneParents(root, name)
	}
	if err := written.recordDiskStates(ctx, root, slices.Sorted(maps.Keys(written.Files)), len(w.Base)); err != nil {
		return err
	}
	return writeGob(filepath.Join(dir, baseCopyRecord), baseCopyFiles{Commit: w.Base, Files: written.Files})
}

// IsCloseTo reports whether a base copy of the lane's kind has nine tenths of the base as it is.
func (w *Worktree) IsCloseTo(baseCopy string) bool {
	base, err := w.loadBaseline()
	var copied baseCopyFiles
	if err != nil || fileio.ReadGob(filepath.Join(baseCopy, baseCopyRecord), &copied) != nil {
		return false
	}
	var missingBytes int64
	missing := copied.missingOf(base)
	for _, name := range missing {
		missingBytes += base.Files[name].Size
	}
	files, bytes := base.size()
	surplus := len(copied.Files) - files
	return max(len(missing), surplus) <= files/10 && missingBytes <= max(bytes/10, 1<<20)
}

// missingOf lists the files of base that the copy lacks or has in another version, apart from the given ones.
func (c baseCopyFiles) missingOf(base *baseline) (names []string) {
	for name, file := range base.Files {
		if _, given := base.Masked[name]; !given && c.Files[name] != file {
			names = append(names, name)
		}
	}
	return names
}
