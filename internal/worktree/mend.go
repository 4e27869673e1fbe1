package worktree

import (
	"compress/zlib"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// A Cut says what is known of a lane that a power cut may have damaged. A cut
// leaves a file that was not yet flushed empty, short, full of zeros or missing.
type Cut struct {
	// Since is when the worktree was last all on the disk. It is zero if it still was.
	Since time.Time
	// Tree, Fingerprint and Changed are those of the lane's verdict, if it has one.
	Tree, Fingerprint string
	Changed           []string
	// Concluded is when the lane came to that verdict.
	Concluded time.Time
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
	if err := os.Remove(w.host(freshRecord)); !fileio.Missing(err) {
		return err
	}
	return nil
}

// NeedsMending is a quick test for damage that leaves a lane unusable. Mend finds more.
func (w *Worktree) NeedsMending() bool {
	info, err := os.Lstat(w.host(baselineRecord))
	return err == nil && info.Size() == 0 || fileio.Exists(w.saved(""))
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
	fresh := fileio.Exists(w.host(freshRecord)) || !cut.Since.IsZero() && !fileio.Exists(w.host(""))
	if w.recordsAreDamaged(fresh) {
		damage.Records = true
		if err := w.rebuild(ctx, cut.Masked); err != nil {
			return damage, err
		}
	} else if err := w.mendRegistration(ctx); err != nil {
		return damage, err
	}
	if fresh || damage.Records {
		cut.Since = time.Unix(0, 0) // nothing of the lane can be taken for flushed
	}
	if cut.Since.IsZero() || !fileio.Exists(w.Path()) || w.Unchanged(ctx, cut.Fingerprint) {
		return damage, nil
	}

	model := w.Base
	if cut.Tree != "" {
		damage.Judged = w.private().Run(ctx, "rev-list", "--objects", "--quiet", cut.Tree) != nil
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
