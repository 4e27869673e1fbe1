package worktree

import (
	"compress/zlib"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
	// JudgedAt is when Laneward began to read the worktree for that verdict.
	JudgedAt time.Time
	// Masked makes the masked files, if the host's record of them is lost.
	Masked func() (map[string][]byte, error)
}

// Damage is what Mend found.
type Damage struct {
	// Cut says that the power was cut before the lane was all on the disk. Files
	// that are not judged may then be damaged too, of which nothing can be told.
	Cut bool
	// Records says that the host's own files for the lane were made again.
	Records bool
	// Judged says that part of the judged tree was lost.
	Judged bool
	// Files were put back as they were judged or as the base has them.
	Files []string
	// Emptied are new files that hold nothing, which may be the cut's doing. They were moved aside.
	Emptied []Hazard
}

// Found reports whether there was any damage.
func (d Damage) Found() bool { return d.Records || d.Judged || d.InWorktree() }

// InWorktree reports whether any file of the worktree was put back or moved aside.
func (d Damage) InWorktree() bool { return len(d.Files)+len(d.Emptied) > 0 }

// Flushed notes that all which Create wrote is on the disk.
func (w *Worktree) Flushed() error {
	if err := os.Remove(w.hostPath(unflushedRecord)); !fileio.IsMissing(err) {
		return err
	}
	return nil
}

// NeedsMending is a quick test for damage that leaves a lane unusable. Mend finds more.
func (w *Worktree) NeedsMending() bool {
	info, err := os.Lstat(w.hostPath(baselineRecord))
	return err == nil && info.Size() == 0 || fileio.Exists(w.savedPath(""))
}

// CanMend reports whether the repository has the base, which all is made again from.
func (w *Worktree) CanMend(ctx context.Context) (bool, error) {
	base, err := w.Repo.commonGit().Lookup(ctx, w.Base+"^{commit}")
	return base != "", err
}

// Mend finds and repairs what a power cut did to a lane that no container holds.
// An empty or missing file may be somebody's work, so it touches the worktree
// only on a sign that an ordinary reboot cannot leave. Even then it replaces no
// file that holds anything of its own, and deletes none.
//
// It may leave the worktree lent, for Reclaim to sweep.
func (w *Worktree) Mend(ctx context.Context, cut Cut) (damage Damage, err error) {
	witness := w.readCanary()
	lostObjects, err := w.dropBrokenObjects()
	if err != nil {
		return damage, err
	}
	if w.Lent() {
		if err := w.restoreOwnership(); err != nil {
			return damage, err
		}
	}
	neverFlushed := fileio.Exists(w.hostPath(unflushedRecord)) || !cut.Since.IsZero() && !fileio.Exists(w.hostPath(""))
	fresh := neverFlushed && !witness.intact
	if w.recordsAreDamaged(fresh) {
		damage.Records = true
		if err := w.rebuild(ctx, cut.Masked); err != nil {
			return damage, err
		}
	} else if err := w.repairRegistration(ctx); err != nil {
		return damage, err
	}
	if neverFlushed || damage.Records {
		cut.Since = time.Unix(0, 0) // nothing of the lane can be taken for flushed
	}
	if cut.Since.IsZero() {
		return damage, nil
	}
	damage.Cut = witness.blank || damage.Records
	if !fileio.Exists(w.Path()) || w.Unchanged(ctx, cut.Fingerprint) {
		return damage, nil
	}

	treeIsWhole := cut.Tree != "" && w.hostGit().Run(ctx, "rev-list", "--objects", "--quiet", cut.Tree) == nil
	if cut.Tree != "" && !treeIsWhole {
		// Objects can also go missing by git gc, but only a cut leaves them broken.
		damage.Judged = damage.Cut || lostObjects
	}
	if !damage.Cut && !treeIsWhole {
		return damage, nil
	}
	m := &fileRepairer{w: w, cut: cut, containerEnded: witness.containerEnded, baseUnflushed: fresh, useJudgedTree: treeIsWhole}
	err = m.repair(ctx, &damage)
	return damage, err
}

// dropBrokenObjects removes the lane's loose objects that cannot be read, since
// git would not write them again while they are there.
func (w *Worktree) dropBrokenObjects() (dropped bool, err error) {
	objects, err := fs.Glob(os.DirFS(w.objectsDir()), "[0-9a-f][0-9a-f]/*")
	if err != nil {
		return false, err
	}
	for _, name := range objects {
		file := filepath.Join(w.objectsDir(), name)
		f, err := os.Open(file)
		if err != nil {
			return dropped, err
		}
		content, err := zlib.NewReader(f)
		if err == nil {
			_, err = io.Copy(io.Discard, content)
		}
		f.Close()
		if err != nil {
			if err := os.Remove(file); err != nil {
				return dropped, err
			}
			dropped = true
		}
	}
	return dropped, nil
}
