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

// A mender deals with the files in the worktree of a lane that may have been cut.
type fileRepairer struct {
	w   *Worktree
	cut Cut
	// until is when the last container was gone, or zero if that is not known.
	// What was written later is the person's.
	containerEnded time.Time
	// fresh says that even the files of the base may never have reached the disk.
	baseUnflushed bool
	// judged says that the model is the judged tree. Otherwise it is the base.
	useJudgedTree bool

	work, reference *os.Root
	setup           setupFiles
}

// mendFiles repairs the worktree if damage says that there was a cut, or if the
// judged tree proves one. It adds what it did to damage.
func (m *fileRepairer) repair(ctx context.Context, damage *Damage) error {
	tmp, remove, err := m.w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	tree := m.w.Base
	if m.useJudgedTree {
		tree = m.cut.Tree
	}
	if err := m.w.Export(ctx, tree, tmp); err != nil {
		return err
	}
	if m.reference, err = os.OpenRoot(filepath.Join(tmp, "work")); err != nil {
		return err
	}
	defer m.reference.Close()
	if m.work, err = m.w.openRoot(); err != nil {
		return err
	}
	defer m.work.Close()
	m.setup = m.w.loadSetupFiles()

	if !damage.Cut && !slices.ContainsFunc(m.changedFiles(ctx), m.provesPowerCut) {
		return nil
	}
	damage.Cut = true
	if damage.Files, err = m.restoreLost(); err != nil {
		return err
	}
	damage.Emptied, err = m.quarantineEmptied(ctx)
	return err
}

// touched lists the files that a verdict would take for added or modified. It
// lists none in a worktree that cannot be scanned, which gets no verdict either.
func (m *fileRepairer) changedFiles(ctx context.Context) []scannedFile {
	base, err := m.w.loadBaseline()
	if err != nil {
		return nil
	}
	changes, err := m.w.scan(ctx, m.work, base)
	if err != nil {
		return nil
	}
	return changes.changed
}

// provesACut reports whether f has lost content since it was judged, though
// nobody has written it or moved another file into its place.
func (m *fileRepairer) provesPowerCut(f scannedFile) bool {
	written := time.Unix(0, f.modTime)
	if !m.mayBeUnflushed(written) || !written.Before(m.cut.JudgedAt) || dirChangedAfter(m.work, f.path, m.cut.JudgedAt) {
		return false
	}
	return git.IsRegular(f.mode) && isTruncatedCopy(m.work, m.reference, f.path, f.size)
}

// suspects reports whether a file that was written at that time may be a container's, and not flushed.
func (m *fileRepairer) mayBeUnflushed(written time.Time) bool {
	return !written.Before(m.cut.Since) && (m.containerEnded.IsZero() || !written.After(m.containerEnded))
}

// restoreLost puts back the files of the model that the worktree has lost, and returns their paths.
func (m *fileRepairer) restoreLost() (restored []string, err error) {
	err = fs.WalkDir(m.reference.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || !onlyDirectoriesAbove(m.work, name) || m.w.isWithheld(name) {
			return err
		}
		lost, err := m.isLost(name, e)
		if lost {
			restored = append(restored, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// Only now, since putting a file back changes the time of its directory.
	for _, name := range restored {
		if err := m.work.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			return nil, fileio.ReadError(name, err)
		}
		if err := os.Rename(filepath.Join(m.reference.Name(), name), filepath.Join(m.w.Path(), name)); err != nil {
			return nil, err
		}
	}
	return restored, nil
}

// isLost reports whether the cut took the model's file e from the worktree, or its content.
func (m *fileRepairer) isLost(name string, e fs.DirEntry) (bool, error) {
	info, err := m.work.Lstat(name)
	if fileio.IsMissing(err) {
		return m.isMissingFromPowerCut(name), nil
	}
	if err != nil {
		return false, fileio.ReadError(name, err)
	}
	if !info.Mode().IsRegular() || !e.Type().IsRegular() || !m.mayBeUnflushed(info.ModTime()) {
		return false, nil
	}
	if m.setup.emptied(name) && !slices.Contains(m.cut.Changed, name) {
		return false, nil
	}
	return isTruncatedCopy(m.work, m.reference, name, info.Size()), nil
}

// wasTakenByTheCut reports whether a file is missing because of the cut, and not because somebody deleted it.
func (m *fileRepairer) isMissingFromPowerCut(name string) bool {
	switch {
	case dirChangedAfter(m.work, name, m.cut.JudgedAt):
		return false
	case slices.Contains(m.cut.Changed, name):
		return m.useJudgedTree // the judged tree has it; if only the base does, the agent deleted it
	case m.setup.deleted(name):
		return false
	}
	return m.baseUnflushed // otherwise it was on the disk, so somebody deleted it
}

// emptied reports whether setup left an empty file at name.
func (m setupFiles) emptied(name string) bool {
	entry, ok := m[name]
	return ok && entry.Stamp.Size == 0 && !m.deleted(name)
}

// dirChangedAfter reports whether somebody may have deleted or replaced a file after a
// time that is not zero. That moves the time of its directory on, which a cut never does.
func dirChangedAfter(root *os.Root, name string, t time.Time) bool {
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
			return fileio.IsMissing(err)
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
func isTruncatedCopy(work, whole *os.Root, name string, size int64) bool {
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

// moveEmptiedAside takes out the new files that hold nothing and that the cut
// may have emptied, so that they are not judged as a change.
func (m *fileRepairer) quarantineEmptied(ctx context.Context) ([]Hazard, error) {
	base, err := m.w.loadBaseline()
	if err != nil {
		return nil, err
	}
	s := &quarantiner{w: m.w, root: m.work, base: base}
	for _, f := range m.changedFiles(ctx) {
		if _, inBase := base.Files[f.path]; inBase || f.size > 0 || !git.IsRegular(f.mode) {
			continue
		}
		vouchedFor := m.useJudgedTree && slices.Contains(m.cut.Changed, f.path)
		if vouchedFor || !m.mayBeUnflushed(time.Unix(0, f.modTime)) {
			continue
		}
		if err := s.moveOut(f.path, "is empty, which may be the power cut's doing", false); err != nil {
			return s.hazards, err
		}
	}
	return s.hazards, nil
}
