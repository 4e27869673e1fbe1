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

// A fileRepairer repairs the worktree's files after a possible power cut, by
// comparing them with a reference copy.
type fileRepairer struct {
	w   *Worktree
	cut RepairOptions
	// containerEnded is when the last container ended, or zero if that is unknown.
	// Anything written later was written by the person.
	containerEnded time.Time
	// baseUnflushed says that even the base's files may never have reached the disk.
	baseUnflushed bool
	// useJudgedTree says that the reference is the judged tree. Otherwise it is the
	// base.
	useJudgedTree bool

	work, reference *os.Root
	setup           setupFiles
}

// repair repairs the worktree if damage.PowerCut is set, or if the judged tree proves
// that there was a power cut. It adds what it did to damage.
func (r *fileRepairer) repair(ctx context.Context, damage *Damage) error {
	tmp, remove, err := r.w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	tree := r.w.Base
	if r.useJudgedTree {
		tree = r.cut.Tree
	}
	if err := r.w.Export(ctx, tree, tmp); err != nil {
		return err
	}
	if r.reference, err = os.OpenRoot(filepath.Join(tmp, "work")); err != nil {
		return err
	}
	defer r.reference.Close()
	if r.work, err = r.w.openRoot(); err != nil {
		return err
	}
	defer r.work.Close()
	r.setup = r.w.loadSetupFiles()

	if !damage.PowerCut && !slices.ContainsFunc(r.changedFiles(ctx), r.provesPowerCut) {
		return nil
	}
	damage.PowerCut = true
	if damage.Restored, err = r.restoreLost(); err != nil {
		return err
	}
	damage.Emptied, err = r.quarantineEmptied(ctx)
	return err
}

// changedFiles lists the files that a verdict would count as added or modified. It
// returns none if the worktree cannot be scanned, since such a worktree gets no
// verdict either.
func (r *fileRepairer) changedFiles(ctx context.Context) []scannedFile {
	base, err := r.w.loadBaseline()
	if err != nil {
		return nil
	}
	changes, err := r.w.scan(ctx, r.work, base)
	if err != nil {
		return nil
	}
	return changes.changed
}

// provesPowerCut reports whether f has lost content since it was judged, although
// nobody has written to it or moved another file into its place.
func (r *fileRepairer) provesPowerCut(f scannedFile) bool {
	written := time.Unix(0, f.modTime)
	if !r.mayBeUnflushed(written) || !written.Before(r.cut.JudgedAt) || dirChangedAfter(r.work, f.path, r.cut.JudgedAt) {
		return false
	}
	return git.IsRegular(f.mode) && isTruncatedCopy(r.work, r.reference, f.path, f.size)
}

// mayBeUnflushed reports whether a file with this modification time may have been
// written by a container and not flushed.
func (r *fileRepairer) mayBeUnflushed(written time.Time) bool {
	return !written.Before(r.cut.UnflushedSince) && (r.containerEnded.IsZero() || !written.After(r.containerEnded))
}

// restoreLost restores the files of the reference that the worktree has lost, and
// returns their paths.
func (r *fileRepairer) restoreLost() (restored []string, err error) {
	err = fs.WalkDir(r.reference.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || isDotGit(e.Name()) || !onlyDirectoriesAbove(r.work, name) || r.w.isWithheld(name) {
			return err
		}
		lost, err := r.isLost(name, e)
		if lost {
			restored = append(restored, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Restore them only after the walk. Restoring a file changes its directory's
	// modification time, which isLost reads.
	for _, name := range restored {
		if err := r.work.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return nil, fileio.ReadError(name, err)
		}
		if err := os.Rename(filepath.Join(r.reference.Name(), name), filepath.Join(r.w.Path(), name)); err != nil {
			return nil, err
		}
	}
	return restored, nil
}

// isLost reports whether the power cut removed or truncated the worktree's copy of
// the reference file e.
func (r *fileRepairer) isLost(name string, e fs.DirEntry) (bool, error) {
	info, err := r.work.Lstat(name)
	if fileio.IsMissing(err) {
		return r.isMissingFromPowerCut(name), nil
	}
	if err != nil {
		return false, fileio.ReadError(name, err)
	}
	if !info.Mode().IsRegular() || !e.Type().IsRegular() || !r.mayBeUnflushed(info.ModTime()) {
		return false, nil
	}
	if r.setup.emptied(name) && !slices.Contains(r.cut.Changed, name) {
		return false, nil
	}
	return isTruncatedCopy(r.work, r.reference, name, info.Size()), nil
}

// isMissingFromPowerCut reports whether a file is missing because of the power
// cut, and not because someone deleted it.
func (r *fileRepairer) isMissingFromPowerCut(name string) bool {
	switch {
	case dirChangedAfter(r.work, name, r.cut.JudgedAt):
		return false
	case slices.Contains(r.cut.Changed, name):
		// If the judged tree has the file, it should exist. If only the base has it,
		// the agent deleted it.
		return r.useJudgedTree
	case r.setup.deleted(name):
		return false
	}
	// If the base's files had reached the disk, someone deleted this one.
	return r.baseUnflushed
}

// emptied reports whether setup left an empty file at name.
func (m setupFiles) emptied(name string) bool {
	entry, ok := m[name]
	return ok && entry.Stamp.Size == 0 && !m.deleted(name)
}

// dirChangedAfter reports whether the nearest existing directory above name was
// modified after t. Deleting or replacing a file updates that time, and a power
// cut never does. It returns false for a zero t.
func dirChangedAfter(root *os.Root, name string, t time.Time) bool {
	if t.IsZero() {
		return false
	}
	for dir := filepath.Dir(name); ; dir = filepath.Dir(dir) {
		info, err := root.Lstat(dir)
		if err == nil {
			return info.ModTime().After(t)
		}
		if dir == "." {
			return true
		}
	}
}

// onlyDirectoriesAbove reports whether everything that exists above name is a
// directory, and not a symlink or a file.
func onlyDirectoriesAbove(root *os.Root, name string) bool {
	for dir := range fileio.Parents(name) {
		info, err := root.Lstat(dir)
		if err != nil {
			return fileio.IsMissing(err)
		}
		if !info.IsDir() {
			return false
		}
	}
	return true
}

// pageSize is the unit in which the kernel writes a file to disk.
const pageSize = 4096

// isTruncatedCopy reports whether the file name in work, which has the given size,
// is what a power cut could leave of the same file in reference: it is cut off at
// a page boundary, or some of its pages are all zeros, and the rest is equal.
func isTruncatedCopy(work, reference *os.Root, name string, size int64) bool {
	info, err := reference.Lstat(name)
	if err != nil || size > info.Size() || size < info.Size() && size%pageSize != 0 {
		return false
	}
	actual, err := fileio.OpenRegular(work, name)
	if err != nil {
		return false
	}
	defer actual.Close()
	expected, err := fileio.OpenRegular(reference, name)
	if err != nil {
		return false
	}
	defer expected.Close()

	differs := size < info.Size()
	got, want := make([]byte, pageSize), make([]byte, pageSize)
	for {
		n, _ := io.ReadFull(actual, got)
		if n == 0 {
			return differs
		}
		if _, err := io.ReadFull(expected, want[:n]); err != nil {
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

// quarantineEmptied quarantines the new files that the power cut may have emptied,
// so that they are not judged as part of the change.
func (r *fileRepairer) quarantineEmptied(ctx context.Context) ([]Hazard, error) {
	base, err := r.w.loadBaseline()
	if err != nil {
		return nil, err
	}
	q := &quarantiner{w: r.w, root: r.work, base: base}
	for _, f := range r.changedFiles(ctx) {
		_, inBase := base.Files[f.path]
		if inBase || f.size > 0 || !git.IsRegular(f.mode) {
			continue
		}
		inJudgedTree := r.useJudgedTree && slices.Contains(r.cut.Changed, f.path)
		if inJudgedTree || !r.mayBeUnflushed(time.Unix(0, f.modTime)) {
			continue
		}
		if err := q.moveOut(f.path, "is empty, which may be the power cut's doing", false); err != nil {
			return q.hazards, err
		}
	}
	return q.hazards, nil
}
