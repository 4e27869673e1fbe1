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

// moveAndRestore moves name to the quarantine, and restores what the base has
// there. The caller must know that no directory above name is a symlink.
func (q *quarantiner) moveAndRestore(ctx context.Context, name, why string, fails bool) error {
	if err := q.moveOut(name, why, fails); err != nil {
		return err
	}
	return q.restoreFromBase(ctx, name)
}

// moveOut moves name to the quarantine and records the hazard. Whatever the base
// has at name then counts as deleted.
func (q *quarantiner) moveOut(name, why string, fails bool) error {
	hazard := Hazard{Path: name, Why: why, Fails: fails}
	if _, err := q.root.Lstat(name); !fileio.IsMissing(err) {
		if hazard.MovedTo, err = q.moveToSlot(q.w.Path(), name); err != nil {
			return err
		}
	}
	q.hazards = append(q.hazards, hazard)
	return nil
}

// moveToSlot moves dir/name to a new numbered directory in the quarantine, and
// returns its new path. Each hazard gets its own directory, so that two of them
// cannot combine into a repository.
func (q *quarantiner) moveToSlot(dir, name string) (string, error) {
	var slot string
	for slot == "" || fileio.Exists(slot) {
		q.lastSlot++
		slot = filepath.Join(q.w.quarantineDir(), strconv.Itoa(q.lastSlot))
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

// marksRepository reports whether an entry of this name can make git take its
// directory for a repository.
func marksRepository(name string) bool { return name == "HEAD" || isDotGit(name) }

// renameRepositoryMarker is a dirtree.Visitor that adds quarantineSuffix to every
// HEAD and .git, so that git finds no repository in the quarantine.
func renameRepositoryMarker(dir int, name string, _ *unix.Stat_t) error {
	if !marksRepository(name) {
		return nil
	}
	newName := name + quarantineSuffix
	for n := 2; unix.Fstatat(dir, newName, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW) == nil; n++ {
		newName = name + quarantineSuffix + strconv.Itoa(n)
	}
	if err := unix.Renameat(dir, name, dir, newName); err != nil {
		return err
	}
	return dirtree.Walk(dir, newName, renameRepositoryMarker)
}

// restoreFromBase writes the files that the baseline has at and beneath name.
func (q *quarantiner) restoreFromBase(ctx context.Context, name string) error {
	_, known := q.base.Files[name]
	if !known && !q.base.Dirs[name] || !fileio.Exists(q.w.Repo.CommonDir) {
		return nil
	}
	var entries []git.Entry
	for file, original := range q.base.Files {
		if !fileio.Within(file, name) {
			continue
		}
		if _, masked := q.base.Masked[file]; !masked {
			entries = append(entries, git.Entry{Path: file, Mode: original.Mode, OID: original.OID})
			continue
		}
		if err := q.base.writeMasked(q.root, file); err != nil {
			return err
		}
	}
	return q.w.checkOutEntries(ctx, q.base, entries, q.root)
}

// revert quarantines everything at and beneath name that differs from the
// baseline, even if it is ignored, and restores the base's version.
func (q *quarantiner) revert(ctx context.Context, name, why string) error {
	_, known := q.base.Files[name]
	info, err := q.root.Lstat(name)
	switch {
	case fileio.IsMissing(err):
		if !known && !q.base.Dirs[name] {
			return nil
		}
	case err != nil:
		return fileio.ReadError(name, err)
	case info.IsDir() && q.base.isDir(name):
		return q.revertChildren(ctx, name, why)
	case info.IsDir():
		if !known && q.isEmptyDir(name) {
			return nil
		}
	default:
		if same, err := q.isUnchanged(ctx, name, info); same || err != nil {
			return err
		}
	}
	return q.moveAndRestore(ctx, name, why, true)
}

func (q *quarantiner) isUnchanged(ctx context.Context, name string, info fs.FileInfo) (bool, error) {
	return q.base.isUnchanged(ctx, q.root, newScannedFile(name, info).diskFile)
}

// revertChildren calls revert for each entry that dir has on disk or in the
// baseline.
func (q *quarantiner) revertChildren(ctx context.Context, dir, why string) error {
	entries, err := fileio.ReadDir(q.root, dir)
	if err != nil {
		return fileio.ReadError(dir, err)
	}
	children := make(map[string]bool)
	for _, info := range entries {
		children[path.Join(dir, info.Name())] = true
	}
	for _, names := range []iter.Seq[string]{maps.Keys(q.base.Files), maps.Keys(q.base.Dirs)} {
		for name := range names {
			if name != "." && path.Dir(name) == dir {
				children[name] = true
			}
		}
	}
	delete(children, ".git")
	for _, name := range slices.Sorted(maps.Keys(children)) {
		if err := q.revert(ctx, name, why); err != nil {
			return err
		}
	}
	return nil
}
