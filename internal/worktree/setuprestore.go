package worktree

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// restoreChange undoes what setup did to the files of the agent's change.
func (w *Worktree) restoreAgentChange(ctx context.Context, root *os.Root, base *baseline, loan *preSetupState) error {
	if err := loan.removeHidingIgnoreFiles(root, base); err != nil {
		return err
	}
	altered := loan.alteredBySetup(ctx, root)
	if len(altered) == 0 {
		return nil
	}
	versions, err := w.changedVersions(ctx, loan.Evidence.Tree)
	if err != nil {
		return err
	}
	var entries []git.Entry
	for _, name := range altered {
		v, differs := versions[name]
		if !differs { // only in its line endings
			v = version{base.Files[name].Mode, base.Files[name].OID}
		}
		switch {
		case v.present():
			entries = append(entries, v.entry(name))
		case differs:
			if err := root.Remove(name); err != nil {
				return fileio.ReadError(name, err)
			}
		}
	}
	return w.overwrite(ctx, root, base, entries)
}

// unhide removes each .gitignore by which setup made a directory of the agent's change ignore itself.
func (l *preSetupState) removeHidingIgnoreFiles(root *os.Root, base *baseline) error {
	dirs := map[string]bool{}
	for name, was := range l.Change {
		for dir := range fileio.Parents(name) {
			dirs[dir] = dirs[dir] || was != fileState{} && !base.isDir(dir)
		}
	}
	for dir, isNew := range dirs {
		rules := path.Join(dir, ".gitignore")
		if _, err := fileio.LstatNoSymlinks(root, rules); err != nil || !isNew || !ignore.DirIgnoresItself(root, dir) {
			continue
		}
		if err := root.Remove(rules); err != nil {
			return fileio.ReadError(rules, err)
		}
	}
	return nil
}

// altered lists the files of the agent's change that setup did not leave alone.
func (l *preSetupState) alteredBySetup(ctx context.Context, root *os.Root) (names []string) {
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, name := range slices.Sorted(maps.Keys(l.Change)) {
		was := l.Change[name]
		info, err := fileio.LstatNoSymlinks(root, name)
		if err != nil || git.ModeOf(info) == "" {
			if was != (fileState{}) {
				names = append(names, name)
			}
			continue
		}
		f := newScannedFile(name, info)
		if same, _ := was.matches(ctx, c, f); !same && !l.editedAfterSetup(f) {
			names = append(names, name)
		}
	}
	return names
}

// overwrite puts entries in place of whatever is in their way, symlinks
// included. Nothing else may be writing to the worktree.
func (w *Worktree) overwrite(ctx context.Context, root *os.Root, base *baseline, entries []git.Entry) error {
	written, remove, err := w.checkOutToTempDir(ctx, base, entries)
	if err != nil {
		return err
	}
	defer remove()
	for _, e := range entries {
		if err := clearPath(root, e.Path); err != nil {
			return fileio.ReadError(e.Path, err)
		}
		if err := os.Rename(filepath.Join(written.Name(), e.Path), filepath.Join(w.Path(), e.Path)); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom leaves only real directories above name, and nothing at it.
func clearPath(root *os.Root, name string) error {
	for dir := range fileio.Parents(name) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			if err := root.Remove(dir); err != nil {
				return err
			}
		}
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return root.RemoveAll(name)
}
