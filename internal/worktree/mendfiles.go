package worktree

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// restoreFiles puts back the files of the tree model that the worktree has lost, and returns their paths.
func (w *Worktree) restoreFiles(ctx context.Context, model string, cut Cut, fresh bool) (restored []string, err error) {
	tmp, remove, err := w.scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	if err := w.Export(ctx, model, tmp); err != nil {
		return nil, err
	}
	whole, err := os.OpenRoot(filepath.Join(tmp, "work"))
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	work, err := w.open()
	if err != nil {
		return nil, err
	}
	defer work.Close()

	err = fs.WalkDir(whole.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || !onlyDirectoriesAbove(work, name) {
			return err
		}
		var lost bool
		switch info, err := work.Lstat(name); {
		case fileio.Missing(err) && deletedAfter(work, name, cut.Concluded):
		case fileio.Missing(err) && slices.Contains(cut.Changed, name):
			lost = model != w.Base // the judged tree has it; if only the base does, the agent deleted it
		case fileio.Missing(err):
			lost = fresh // otherwise it was on the disk, so somebody deleted it
		case err != nil:
			return fileio.Unreadable(name, err)
		case info.Mode().IsRegular() && e.Type().IsRegular() && !info.ModTime().Before(cut.Since):
			lost = isRemnant(work, whole, name, info.Size())
		}
		if !lost {
			return nil
		}
		restored = append(restored, name)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Only now, since putting a file back changes the time of its directory.
	for _, name := range restored {
		if err := work.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return nil, fileio.Unreadable(name, err)
		}
		if err := os.Rename(filepath.Join(whole.Name(), name), filepath.Join(w.Path(), name)); err != nil {
			return nil, err
		}
	}
	return restored, nil
}

// deletedAfter reports whether somebody may have deleted a missing file after a
// time that is not zero. That moves the time of its directory on, which a cut never does.
func deletedAfter(root *os.Root, name string, t time.Time) bool {
	for dir := filepath.Dir(name); !t.IsZero(); dir = filepath.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil || dir == "." {
			return err != nil || info.ModTime().After(t)
		}
	}
	return false
}

// onlyDirectoriesAbove reports whether name can be reached without passing a link or a file.
func onlyDirectoriesAbove(root *os.Root, name string) bool {
	for dir := range fileio.Parents(name) {
		info, err := root.Lstat(dir)
		if err != nil {
			return fileio.Missing(err)
		}
		if !info.IsDir() {
			return false
		}
	}
	return true
}

// pageSize is the unit in which the kernel writes a file out.
const pageSize = 4096

// isRemnant reports whether the file in work, of that size, is what a cut leaves
// of the one in whole: some of its first pages, or none, and then only zeros.
func isRemnant(work, whole *os.Root, name string, size int64) bool {
	info, err := whole.Lstat(name)
	if err != nil || size > info.Size() || size < info.Size() && size%pageSize != 0 {
		return false
	}
	left, err := fileio.OpenRegular(work, name)
	if err != nil {
		return false
	}
	defer left.Close()
	right, err := fileio.OpenRegular(whole, name)
	if err != nil {
		return false
	}
	defer right.Close()

	differs := size < info.Size()
	got, want := make([]byte, pageSize), make([]byte, pageSize)
	for {
		n, _ := io.ReadFull(left, got)
		if n == 0 {
			return differs
		}
		if _, err := io.ReadFull(right, want[:n]); err != nil {
			return false
		}
		if !bytes.Equal(got[:n], want[:n]) {
			if len(bytes.Trim(got[:n], "\x00")) > 0 {
				return false
			}
			differs = true
		}
	}
}

// removeEmptied removes the suspect new files that were written since a time and hold nothing.
func (w *Worktree) removeEmptied(ctx context.Context, since time.Time, suspect func(name string) bool) (removed []string, err error) {
	work, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer work.Close()
	changes, err := w.scan(ctx, work, base)
	if err != nil {
		return nil, nil //nolint:nilerr // a worktree that cannot be scanned gets no verdict either
	}
	for _, f := range changes.touched {
		if _, inBase := base.Files[f.path]; inBase || f.size > 0 || !git.IsRegular(f.mode) || !suspect(f.path) {
			continue
		}
		if info, err := work.Lstat(f.path); err != nil || info.ModTime().Before(since) {
			continue
		}
		if err := work.Remove(f.path); err != nil {
			return removed, err
		}
		removed = append(removed, f.path)
	}
	return removed, nil
}
