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

// A RepairOptions is what the caller knows about a lane that a power cut may have damaged. A
// power cut can leave an unflushed file empty, truncated, full of zeros or
// missing.
type RepairOptions struct {
	// UnflushedSince is the last time that the whole worktree was known to be on disk. It is
	// zero if nothing was written after the last flush.
	UnflushedSince time.Time
	// Tree, Fingerprint and Changed are those of the lane's verdict, if it has one.
	Tree, Fingerprint string
	Changed           []string
	// JudgedAt is when Laneward began to read the worktree for that verdict.
	JudgedAt time.Time
	// Remask recreates the masked files. Repair calls it if the baseline is lost.
	Remask func() (GivenFiles, error)
}

// Damage is what Repair found.
type Damage struct {
	// PowerCut says that the power failed before the whole lane was on disk. Files
	// outside the change, such as ignored ones, may then be damaged too, and Repair
	// cannot check them.
	PowerCut bool
	// RecordsRebuilt says that the host's own files for the lane were recreated.
	RecordsRebuilt bool
	// JudgedTreeLost says that part of the judged tree was lost.
	JudgedTreeLost bool
	// Restored lists the files that were restored from the judged tree or the base.
	Restored []string
	// Emptied lists the new files that are empty, possibly because of the power cut.
	// They were moved to the quarantine.
	Emptied []Hazard
}

// Found reports whether there was any damage.
func (d Damage) Found() bool { return d.RecordsRebuilt || d.JudgedTreeLost || d.InWorktree() }

// InWorktree reports whether any file of the worktree was restored or quarantined.
func (d Damage) InWorktree() bool { return len(d.Restored)+len(d.Emptied) > 0 }

// MarkFlushed records that everything Create wrote is now on disk.
func (w *Worktree) MarkFlushed() error {
	if err := os.Remove(w.hostPath(unflushedRecord)); !fileio.IsMissing(err) {
		return err
	}
	return nil
}

// NeedsRepair is a quick test for damage that makes a lane unusable. Repair also
// finds damage that this misses.
func (w *Worktree) NeedsRepair() bool {
	info, err := os.Lstat(w.hostPath(baselineRecord))
	return err == nil && info.Size() == 0 || fileio.Exists(w.savedPath(""))
}

// CanRepair reports whether the repository has the base commit, which Repair needs.
func (w *Worktree) CanRepair(ctx context.Context) (bool, error) {
	base, err := w.Repo.CommonGit().Lookup(ctx, w.Base+"^{commit}")
	return base != "", err
}

// Repair finds and repairs what a power cut did to a lane. No container may be using
// the worktree.
//
// An empty or missing file may be someone's deliberate work, so Repair changes the
// worktree only if it finds a sign that an ordinary reboot cannot leave. Even then
// it never replaces a file that has content of its own, and deletes nothing.
//
// It may leave the worktree lent, so call Reclaim afterwards.
func (w *Worktree) Repair(ctx context.Context, cut RepairOptions) (damage Damage, err error) {
	canary := w.readCanary()
	lostObjects, err := w.dropBrokenObjects()
	if err != nil {
		return damage, err
	}
	if w.IsLent() {
		if err := w.restoreOwnership(); err != nil {
			return damage, err
		}
	}
	neverFlushed := fileio.Exists(w.hostPath(unflushedRecord)) || !cut.UnflushedSince.IsZero() && !fileio.Exists(w.hostPath(""))
	baseUnflushed := neverFlushed && !canary.intact
	if w.recordsAreDamaged(baseUnflushed) {
		damage.RecordsRebuilt = true
		if err := w.rebuild(ctx, cut.Remask); err != nil {
			return damage, err
		}
	} else if err := w.repairRegistration(ctx); err != nil {
		return damage, err
	}
	if neverFlushed || damage.RecordsRebuilt {
		cut.UnflushedSince = time.Unix(0, 0) // any file of the lane may be unflushed
	}
	if cut.UnflushedSince.IsZero() {
		return damage, nil
	}
	damage.PowerCut = canary.blank || damage.RecordsRebuilt
	if !fileio.Exists(w.Path()) || w.Unchanged(ctx, cut.Fingerprint) {
		return damage, nil
	}

	treeIsIntact := cut.Tree != "" && w.hostGit().Run(ctx, "rev-list", "--objects", "--quiet", cut.Tree) == nil
	if cut.Tree != "" && !treeIsIntact {
		// Missing objects alone prove nothing, since git gc also removes objects. Only
		// a power cut leaves them corrupt.
		damage.JudgedTreeLost = damage.PowerCut || lostObjects
	}
	if !damage.PowerCut && !treeIsIntact {
		return damage, nil
	}
	repairer := &fileRepairer{w: w, cut: cut, containerEnded: canary.containerEnded, baseUnflushed: baseUnflushed, useJudgedTree: treeIsIntact}
	err = repairer.repair(ctx, &damage)
	return damage, err
}

// dropBrokenObjects removes the lane's corrupt loose objects, since git does not
// rewrite an object whose file exists. It reports whether there were any.
func (w *Worktree) dropBrokenObjects() (dropped bool, err error) {
	objects, err := fs.Glob(os.DirFS(w.objectsDir()), "[0-9a-f][0-9a-f]/*")
	if err != nil {
		return false, err
	}
	for _, name := range objects {
		file := filepath.Join(w.objectsDir(), name)
		broken, err := isBrokenObject(file)
		if err != nil {
			return dropped, err
		}
		if !broken {
			continue
		}
		if err := os.Remove(file); err != nil {
			return dropped, err
		}
		dropped = true
	}
	return dropped, nil
}

// isBrokenObject reports whether a loose object fails to decompress.
func isBrokenObject(file string) (bool, error) {
	f, err := os.Open(file)
	if err != nil {
		return false, err
	}
	defer f.Close()
	content, err := zlib.NewReader(f)
	if err == nil {
		_, err = io.Copy(io.Discard, content)
	}
	return err != nil, nil
}
