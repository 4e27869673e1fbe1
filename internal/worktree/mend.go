package worktree

import (
	"bytes"
	"compress/zlib"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Cut says what is known of a lane that a power cut may have damaged. A cut
// leaves a file that was not yet flushed empty, short, full of zeros or missing.
type Cut struct {
	// Since is when the worktree was last all on the disk. It is zero if it still was.
	Since time.Time
	// Tree, Fingerprint and Changed are those of the lane's verdict, if it has one.
	Tree, Fingerprint string
	Changed           []string
	// Masked makes the masked files, if the host's record of them is lost.
	Masked func() (map[string][]byte, error)
}

// Damage is what Mend found.
type Damage struct {
	// Records says that the host's own files for the lane were made again.
	Records bool
	// Judged says that part of the judged tree was lost.
	Judged bool
	// Files were put back as they were judged or as the base has them, or were
	// removed because they were new and had lost all their content.
	Files []string
}

// Found reports whether there was any damage.
func (d Damage) Found() bool { return d.Records || d.Judged || len(d.Files) > 0 }

// Flushed notes that all which Create wrote is on the disk.
func (w *Worktree) Flushed() error {
	if err := os.Remove(w.host(freshRecord)); !missing(err) {
		return err
	}
	return nil
}

// NeedsMending is a quick test for damage that leaves a lane unusable. Mend finds more.
func (w *Worktree) NeedsMending() bool {
	info, err := os.Lstat(w.host(baselineRecord))
	return err == nil && info.Size() == 0 || exists(w.saved(""))
}

// Mend finds and repairs what a power cut did to a lane that no container holds.
// It changes nothing in a lane that is whole, and replaces no file that holds
// anything of its own. It may leave the worktree lent, for Reclaim to sweep.
func (w *Worktree) Mend(ctx context.Context, cut Cut) (damage Damage, err error) {
	if err := w.dropBrokenObjects(); err != nil {
		return damage, err
	}
	if w.Lent() {
		if err := w.takeBack(); err != nil {
			return damage, err
		}
	}
	fresh := exists(w.host(freshRecord)) || !cut.Since.IsZero() && !exists(w.host(""))
	if w.recordsAreDamaged(fresh) {
		damage.Records = true
		cut.Since = time.Unix(0, 0) // nothing of the lane can be taken for flushed
		if err := w.rebuild(ctx, cut.Masked); err != nil {
			return damage, err
		}
	} else if err := w.mendRegistration(ctx); err != nil {
		return damage, err
	}
	if cut.Since.IsZero() || !exists(w.Path()) || w.Unchanged(ctx, cut.Fingerprint) {
		return damage, nil
	}

	model := w.Base
	if cut.Tree != "" {
		damage.Judged = w.private().run(ctx, "rev-list", "--objects", "--quiet", cut.Tree) != nil
		if !damage.Judged {
			model = cut.Tree
		}
	}
	damage.Files, err = w.restoreFiles(ctx, model, cut, fresh)
	if err != nil {
		return damage, err
	}
	setupMade := w.setupMade()
	removed, err := w.removeEmptied(ctx, cut.Since, func(name string) bool {
		if model == w.Base {
			return true
		}
		// The judged tree vouches for its own empty files. Any other came from setup, or after the verdict.
		_, bySetup := setupMade[name]
		return !slices.Contains(cut.Changed, name) && (bySetup || damage.Found())
	})
	damage.Files = append(damage.Files, removed...)
	return damage, err
}

// dropBrokenObjects removes the lane's loose objects that cannot be read, since
// git would not write them again while they are there.
func (w *Worktree) dropBrokenObjects() error {
	objects, err := fs.Glob(os.DirFS(w.objects()), "[0-9a-f][0-9a-f]/*")
	if err != nil {
		return err
	}
	for _, name := range objects {
		file := filepath.Join(w.objects(), name)
		f, err := os.Open(file)
		if err != nil {
			return err
		}
		content, err := zlib.NewReader(f)
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		f.Close()
		if err != nil {
			if err := os.Remove(file); err != nil {
				return err
			}
		}
	}
	return nil
}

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
		case missing(err) && slices.Contains(cut.Changed, name):
			lost = model != w.Base // the judged tree has it; if only the base does, the agent deleted it
		case missing(err):
			lost = fresh // otherwise it was on the disk, so somebody deleted it
		case err != nil:
			return unreadable(name, err)
		case info.Mode().IsRegular() && e.Type().IsRegular() && !info.ModTime().Before(cut.Since):
			lost = isRemnant(work, whole, name, info.Size())
		}
		if !lost {
			return nil
		}
		restored = append(restored, name)
		if err := work.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return err
		}
		return os.Rename(filepath.Join(whole.Name(), name), filepath.Join(w.Path(), name))
	})
	return restored, err
}

// onlyDirectoriesAbove reports whether name can be reached without passing a link or a file.
func onlyDirectoriesAbove(root *os.Root, name string) bool {
	for dir := range parents(name) {
		info, err := root.Lstat(dir)
		if err != nil {
			return missing(err)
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
	left, err := openRegular(work, name)
	if err != nil {
		return false
	}
	defer left.Close()
	right, err := openRegular(whole, name)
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
	base, err := w.baseline()
	if err != nil {
		return nil, err
	}
	work, err := w.open()
	if err != nil {
		return nil, err
	}
	defer work.Close()
	changes, err := w.scan(ctx, work, base)
	if err != nil {
		return nil, nil //nolint:nilerr // a worktree that cannot be scanned gets no verdict either
	}
	for _, f := range changes.touched {
		if _, inBase := base.Files[f.path]; inBase || f.size > 0 || !isRegular(f.mode) || !suspect(f.path) {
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
