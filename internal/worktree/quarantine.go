package worktree

import (
	"context"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// evict moves name aside and puts back what the base has there. Every
// directory above name must be known to be no symlink.
func (s *quarantiner) moveAndRestore(ctx context.Context, name, why string, fails bool) error {
	if err := s.moveOut(name, why, fails); err != nil {
		return err
	}
	return s.restoreFromBase(ctx, name)
}

// takeOut moves name aside. What the base has there then counts as deleted.
func (s *quarantiner) moveOut(name, why string, fails bool) error {
	hazard := Hazard{Path: name, Why: why, Fails: fails}
	if _, err := s.root.Lstat(name); !fileio.IsMissing(err) {
		if hazard.MovedTo, err = s.moveToSlot(s.w.Path(), name); err != nil {
			return err
		}
	}
	s.hazards = append(s.hazards, hazard)
	return nil
}

// moveAside moves name out of dir. Each hazard gets a numbered directory, so
// that no two of them add up to a repository.
func (s *quarantiner) moveToSlot(dir, name string) (string, error) {
	var slot string
	for slot == "" || fileio.Exists(slot) {
		s.lastSlot++
		slot = filepath.Join(s.w.quarantineDir(), strconv.Itoa(s.lastSlot))
	}
	from, to := filepath.Join(dir, name), filepath.Join(slot, name)
	if marksRepository(path.Base(name)) {
		to += quarantineSuffix
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return "", err
	}
	if err := os.Rename(from, to); err != nil {
		return "", err
	}
	return to, dirtree.Walk(unix.AT_FDCWD, to, renameRepositoryMarker)
}

const quarantineSuffix = ".aside"

// activates reports whether an entry of this name can make git take its
// directory for a repository.
func marksRepository(name string) bool { return name == "HEAD" || isDotGit(name) }

// defuse renames every entry that activates.
func renameRepositoryMarker(dir int, name string, _ *unix.Stat_t) error {
	if !marksRepository(name) {
		return nil
	}
	inert := name + quarantineSuffix
	for n := 2; unix.Fstatat(dir, inert, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW) == nil; n++ {
		inert = name + quarantineSuffix + strconv.Itoa(n)
	}
	if err := unix.Renameat(dir, name, dir, inert); err != nil {
		return err
	}
	return dirtree.Walk(dir, inert, renameRepositoryMarker)
}

// restore writes what the baseline has at and beneath name.
func (s *quarantiner) restoreFromBase(ctx context.Context, name string) error {
	if _, known := s.base.Files[name]; !known && !s.base.Dirs[name] || !fileio.Exists(s.w.Repo.CommonDir) {
		return nil
	}
	var entries []git.Entry
	for file, o := range s.base.Files {
		if !fileio.Within(file, name) {
			continue
		}
		if _, masked := s.base.Masked[file]; !masked {
			entries = append(entries, git.Entry{Path: file, Mode: o.Mode, OID: o.OID})
		} else if err := s.base.writeMasked(s.root, file); err != nil {
			return err
		}
	}
	return s.w.checkOutEntries(ctx, s.base, entries, s.root)
}

// revert evicts every difference from the baseline at and beneath name, be it
// ignored or not.
func (s *quarantiner) revert(ctx context.Context, name, why string) error {
	_, known := s.base.Files[name]
	info, err := s.root.Lstat(name)
	switch {
	case fileio.IsMissing(err):
		if !known && !s.base.Dirs[name] {
			return nil
		}
	case err != nil:
		return fileio.ReadError(name, err)
	case info.IsDir() && s.base.isDir(name):
		return s.revertChildren(ctx, name, why)
	case info.IsDir():
		if !known && s.isEmptyDir(name) {
			return nil
		}
	default:
		if same, err := s.isUnchanged(ctx, name, info); same || err != nil {
			return err
		}
	}
	return s.moveAndRestore(ctx, name, why, true)
}

func (s *quarantiner) isUnchanged(ctx context.Context, name string, info fs.FileInfo) (bool, error) {
	return s.base.isUnchanged(ctx, s.root, newScannedFile(name, info).diskFile)
}

func (s *quarantiner) revertChildren(ctx context.Context, dir, why string) error {
	entries, err := fileio.ReadDir(s.root, dir)
	if err != nil {
		return fileio.ReadError(dir, err)
	}
	children := make(map[string]bool)
	for _, info := range entries {
		children[path.Join(dir, info.Name())] = true
	}
	for _, names := range []iter.Seq[string]{maps.Keys(s.base.Files), maps.Keys(s.base.Dirs)} {
		for name := range names {
			if name != "." && path.Dir(name) == dir {
				children[name] = true
			}
		}
	}
	delete(children, ".git")
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if err := s.revert(ctx, name, why); err != nil {
			return err
		}
	}
	return nil
}
