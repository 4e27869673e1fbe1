package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Export writes a fresh copy of tree, which may be Base, for a container to use.
// dir/work gets the files, the masked files and an empty .git to mount on, and
// dir/git a generated git directory. A masked file is as Create wrote it unless
// tree changes it.
//
// The packs in dir/git are hard links to the cache: do not change their owner.
func (w *Worktree) Export(ctx context.Context, tree, dir string) error {
	base, err := w.loadBaseline()
	if err != nil {
		return err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	work, gitDir := filepath.Join(dir, "work"), filepath.Join(dir, "git")
	if err := os.MkdirAll(work, 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(filepath.Join(work, ".git"), 0o755); err != nil {
		return err
	}
	if err := w.cloneGitDir(gitDir); err != nil {
		return err
	}
	if err := w.checkOutBase(ctx, base, work, filepath.Join(gitDir, "index")); err != nil {
		return err
	}
	if err := w.updateToTree(ctx, base, tree, work); err != nil {
		return err
	}
	root, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer root.Close()
	return writeSubmoduleGitFiles(root, base.Submodules)
}

// updateToTree changes work, a fresh checkout of the base, so that it holds tree.
func (w *Worktree) updateToTree(ctx context.Context, base *baseline, tree, work string) error {
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer root.Close()
	var entries []git.Entry
	for _, d := range deltas {
		if d.from.present() {
			if err := root.Remove(d.path); err != nil {
				return err
			}
			fileio.PruneParents(root, d.path)
		}
		if d.to.present() {
			entries = append(entries, d.to.entry(d.path))
		}
	}
	return w.checkOutEntries(ctx, base, entries, root)
}

// checkOutBase fills an empty directory with the base and the masked files, and
// writes the index that describes it. The index marks tracked masked files
// skip-worktree, so that git does not show them as modified.
func (w *Worktree) checkOutBase(ctx context.Context, base *baseline, dir, index string) error {
	g := w.hostGit().WithWorkTree(dir).WithIndex(index)
	if err := w.readBase(ctx, g, base); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := w.checkOutSubmodules(ctx, base, root, filepath.Dir(index)); err != nil {
		return err
	}
	var tracked []string
	for name := range base.Masked {
		if err := base.writeMasked(root, name); err != nil {
			return err
		}
		if base.Files[name].tracked() && !base.inSubmodule(name) {
			tracked = append(tracked, name)
		}
	}
	if len(tracked) == 0 {
		return nil
	}
	return g.WithStdinRecords(tracked).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin")
}

// writeMasked writes the masked version of a file, keeping its execute bit.
func (b *baseline) writeMasked(root *os.Root, name string) error {
	mode := git.ModeFile
	if b.Files[name].Mode == git.ModeExec || b.Copied[name] == git.ModeExec {
		mode = git.ModeExec
	}
	return replaceEntry(root, name, mode, b.Masked[name])
}

// isGitSettingsFile reports whether git or git-lfs reads settings from a file of
// this name. A lane's version of such a file must never be put where they would
// read it.
func isGitSettingsFile(name string) bool {
	return path.Base(name) == ".gitattributes" || name == ".lfsconfig"
}

// checkOutEntries writes entries into dest. It converts them by the base's
// attributes, and ignores any attributes among the entries or in dest.
func (w *Worktree) checkOutEntries(ctx context.Context, base *baseline, entries []git.Entry, dest *os.Root) error {
	if len(entries) == 0 {
		return nil
	}
	tmp, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	attributesDir := filepath.Join(tmp, "rules")
	if err := fileio.WriteFiles(attributesDir, base.Attributes); err != nil {
		return err
	}

	var ordinary, settingsFiles []git.Entry
	for _, e := range entries {
		if isGitSettingsFile(e.Path) {
			settingsFiles = append(settingsFiles, e)
		} else {
			ordinary = append(ordinary, e)
		}
	}
	g := w.hostGit().WithWorkTree(attributesDir).WithIndex(filepath.Join(tmp, "index"))
	if err := g.SetEntries(ctx, ordinary); err != nil {
		return err
	}
	if err := g.Run(ctx, "checkout-index", "--all", "--force", "--prefix="+dest.Name()+"/"); err != nil {
		return err
	}
	for _, e := range settingsFiles {
		data, err := g.Blob(ctx, e.OID)
		if err != nil {
			return err
		}
		if err := replaceEntry(dest, e.Path, e.Mode, data); err != nil {
			return err
		}
	}
	return nil
}

// replaceEntry replaces whatever is at name with a file that holds data, or with a
// symlink to data.
func replaceEntry(root *os.Root, name, mode string, data []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	switch mode {
	case git.ModeLink:
		return root.Symlink(string(data), name)
	case git.ModeExec:
		return root.WriteFile(name, data, 0o777)
	}
	return root.WriteFile(name, data, 0o666)
}

// checkOutToTempDir writes entries into a new directory that no container can
// reach.
func (w *Worktree) checkOutToTempDir(ctx context.Context, base *baseline, entries []git.Entry) (written *os.Root, remove func(), err error) {
	tmp, removeDir, err := w.tempDir()
	if err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(tmp)
	if err != nil {
		removeDir()
		return nil, nil, err
	}
	remove = func() {
		root.Close()
		removeDir()
	}
	if err := w.checkOutEntries(ctx, base, entries, root); err != nil {
		remove()
		return nil, nil, err
	}
	return root, remove, nil
}
