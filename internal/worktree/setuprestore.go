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

// restoreAgentChange undoes what setup did to the files of the agent's change.
func (w *Worktree) restoreAgentChange(ctx context.Context, root *os.Root, base *baseline, preSetup *preSetupState) error {
	if err := preSetup.removeHidingIgnoreFiles(root, base); err != nil {
		return err
	}
	altered := preSetup.alteredBySetup(ctx, root)
	if len(altered) == 0 {
		return nil
	}
	versions, err := w.changedVersions(ctx, preSetup.Evidence.Tree)
	if err != nil {
		return err
	}
	var entries []git.Entry
	for _, name := range altered {
		v, differs := versions[name]
		if !differs {
			// The agent changed only the line endings, so the tree has the base's blob.
			v = git.Version{Mode: base.Files[name].Mode, OID: base.Files[name].OID}
		}
		switch {
		case v.Present():
			entries = append(entries, v.Entry(name))
		case differs:
			if err := root.Remove(name); err != nil {
				return fileio.ReadError(name, err)
			}
		}
	}
	return w.overwrite(ctx, root, base, entries)
}

// removeHidingIgnoreFiles removes each .gitignore that setup added to make a new
// directory of the agent's ignore itself. It would hide the agent's files there.
func (p *preSetupState) removeHidingIgnoreFiles(root *os.Root, base *baseline) error {
	newDirs := map[string]bool{}
	for name, before := range p.Change {
		if before == (fileState{}) {
			continue // the agent deleted it
		}
		for dir := range fileio.Parents(name) {
			if !base.isDir(dir) {
				newDirs[dir] = true
			}
		}
	}
	for dir := range newDirs {
		rules := path.Join(dir, ".gitignore")
		if _, err := fileio.LstatNoSymlinks(root, rules); err != nil || !ignore.DirIgnoresItself(root, dir) {
			continue
		}
		if err := root.Remove(rules); err != nil {
			return fileio.ReadError(rules, err)
		}
	}
	return nil
}

// alteredBySetup lists the files of the agent's change that setup modified,
// deleted or created again.
func (p *preSetupState) alteredBySetup(ctx context.Context, root *os.Root) (names []string) {
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, name := range slices.Sorted(maps.Keys(p.Change)) {
		before := p.Change[name]
		info, err := fileio.LstatNoSymlinks(root, name)
		if err != nil || git.ModeOf(info) == "" {
			if before != (fileState{}) {
				names = append(names, name)
			}
			continue
		}
		f := newScannedFile(name, info)
		if same, _ := before.matches(ctx, c, f); !same && !p.editedAfterSetup(f) {
			names = append(names, name)
		}
	}
	return names
}

// overwrite writes entries into the worktree, replacing whatever is in their way,
// symlinks included. Nothing else may be writing to the worktree.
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

// clearPath makes sure that only real directories are above name, and nothing is
// at name.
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
