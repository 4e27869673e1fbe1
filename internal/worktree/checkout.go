package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"strings"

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
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return err
	}
	root, gitDir, err := w.beginExport(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := w.checkOutBase(ctx, base, root, gitDir); err != nil {
		return err
	}
	if err := w.applyDeltas(ctx, base, deltas, root); err != nil {
		return err
	}
	return writeSubmoduleGitFiles(root, base.Submodules)
}

// beginExport makes dir/work with nothing but its empty .git, and dir/git with no index.
func (w *Worktree) beginExport(dir string) (work *os.Root, gitDir string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, "", err
	}
	if err := os.MkdirAll(filepath.Join(dir, "work", ".git"), 0o755); err != nil {
		return nil, "", err
	}
	gitDir = filepath.Join(dir, "git")
	if err := w.cloneGitDir(gitDir); err != nil {
		return nil, "", err
	}
	work, err = os.OpenRoot(filepath.Join(dir, "work"))
	return work, gitDir, err
}

// applyDeltas writes deltas into root, which has some or all of the base's files and no others.
func (w *Worktree) applyDeltas(ctx context.Context, base *baseline, deltas []git.Delta, root *os.Root) error {
	var entries []git.Entry
	for _, d := range deltas {
		if d.From.Present() {
			if err := root.Remove(d.Path); err != nil && !fileio.IsMissing(err) {
				return err
			}
			fileio.PruneParents(root, d.Path)
		}
		if d.To.Present() {
			entries = append(entries, d.To.Entry(d.Path))
		}
	}
	return w.checkOutEntries(ctx, base, entries, root)
}

// checkOutBase fills an empty directory with the base and the given files, and writes
// the indexes that describe it into gitDir.
func (w *Worktree) checkOutBase(ctx context.Context, base *baseline, root *os.Root, gitDir string) error {
	if err := w.checkOutTracked(ctx, base, root, gitDir); err != nil {
		return err
	}
	return w.writeGiven(ctx, base, root, gitDir)
}

// checkOutTracked is checkOutBase without the given files.
func (w *Worktree) checkOutTracked(ctx context.Context, base *baseline, root *os.Root, gitDir string) error {
	g := w.hostGit().WithWorkTree(root.Name()).WithIndex(filepath.Join(gitDir, "index"))
	if err := w.readBase(ctx, g, base); err != nil {
		return err
	}
	return w.checkOutSubmodules(ctx, base, root, gitDir)
}

// writeGiven writes the given files. The indexes in gitDir mark the tracked ones
// skip-worktree, so that git does not show them as modified.
func (w *Worktree) writeGiven(ctx context.Context, base *baseline, root *os.Root, gitDir string) error {
	tracked := map[string][]string{} // by the submodule that holds them, or ""
	for name := range base.Masked {
		if err := base.writeMasked(root, name); err != nil {
			return err
		}
		if holder, _ := base.Submodules.Holding(name); base.Files[name].tracked() {
			tracked[holder.Path] = append(tracked[holder.Path], strings.TrimPrefix(name, holder.Path+"/"))
		}
	}
	for holder, names := range tracked {
		index := filepath.Join(gitDir, "index")
		if holder != "" {
			index = filepath.Join(gitDir, base.Submodules.GitDir(holder), "index")
		}
		g := w.hostGit().WithWorkTree(filepath.Join(root.Name(), holder)).WithIndex(index)
		if err := g.WithStdinRecords(names).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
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
