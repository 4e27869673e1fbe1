package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Export makes dir/work, which holds tree with the masked files and an empty
// .git to mount on, and dir/git, a generated git directory for it. tree may be
// Base. A masked file is as Create wrote it unless tree changes it.
//
// The packs in dir/git are hard links to the cache: do not Chown them.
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
	return w.updateToTree(ctx, base, tree, work)
}

// advance makes a fresh checkout of the base hold tree.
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

// checkOut fills an empty directory with the base and the masked files, and
// writes the index that describes it.
func (w *Worktree) checkOutBase(ctx context.Context, base *baseline, dir, index string) error {
	g := w.hostGit().WithWorkTree(dir).WithIndex(index)
	if err := g.Run(ctx, "read-tree", "--reset", "-u", w.Base); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var tracked []string
	for name := range base.Masked {
		if err := base.writeMasked(root, name); err != nil {
			return err
		}
		if base.Files[name].tracked() {
			tracked = append(tracked, name)
		}
	}
	if len(tracked) == 0 {
		return nil
	}
	return g.WithStdinRecords(tracked).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin")
}

func (b *baseline) writeMasked(root *os.Root, name string) error {
	mode := git.ModeFile
	if b.Files[name].Mode == git.ModeExec {
		mode = git.ModeExec
	}
	return replaceEntry(root, name, mode, b.Masked[name])
}

// steersGit reports whether git or git-lfs would take instructions from a file
// of this name. A lane's version of one never goes where they would look.
func isGitSettingsFile(name string) bool {
	return path.Base(name) == ".gitattributes" || name == ".lfsconfig"
}

// writeEntries checks entries out into dest by the base's attributes, whatever
// attributes they or dest hold.
func (w *Worktree) checkOutEntries(ctx context.Context, base *baseline, entries []git.Entry, dest *os.Root) error {
	if len(entries) == 0 {
		return nil
	}
	tmp, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	rules := filepath.Join(tmp, "rules")
	if err := fileio.WriteFiles(rules, base.Attributes); err != nil {
		return err
	}

	var plain, steering []git.Entry
	for _, e := range entries {
		if isGitSettingsFile(e.Path) {
			steering = append(steering, e)
		} else {
			plain = append(plain, e)
		}
	}
	g := w.hostGit().WithWorkTree(rules).WithIndex(filepath.Join(tmp, "index"))
	if err := g.SetEntries(ctx, plain); err != nil {
		return err
	}
	if err := g.Run(ctx, "checkout-index", "--all", "--force", "--prefix="+dest.Name()+"/"); err != nil {
		return err
	}
	for _, e := range steering {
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

// put writes a new file, or a symlink to data, in place of whatever is at name.
func replaceEntry(root *os.Root, name, mode string, data []byte) error {
	if err := errors.Join(root.MkdirAll(path.Dir(name), 0o777), root.RemoveAll(name)); err != nil {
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

// writeToScratch checks entries out into a new directory that only the host can reach.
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
