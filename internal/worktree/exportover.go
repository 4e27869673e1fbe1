package worktree

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// ErrHidesLayer says that an overlay cannot show a tree, because hiding a file of the
// base copy would also hide what another layer has at that path.
var ErrHidesLayer = errors.New("the base copy has a file where another layer must show")

// ExportOver is Export for an overlay that has BaseCopyWork(baseCopy) beneath dir/work, and
// the directories in further beneath that. It writes only how tree differs from the base copy.
func (w *Worktree) ExportOver(ctx context.Context, tree, dir, baseCopy string, further []string) error {
	base, err := w.loadBaseline()
	if err != nil {
		return err
	}
	var copied baseCopyFiles
	if err := fileio.ReadGob(filepath.Join(baseCopy, baseCopyRecord), &copied); err != nil {
		return err
	}
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return err
	}
	hidden := copied.surplus(base, deltas)
	if anyExists(further, hidden) {
		return ErrHidesLayer
	}

	root, gitDir, err := w.beginExport(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	from := gitDirsOf(filepath.Join(baseCopy, baseCopyGit), base.Submodules)
	for i, to := range gitDirsOf(gitDir, base.Submodules) {
		if err := fileio.CopyFile(filepath.Join(from[i], "index"), filepath.Join(to, "index")); err != nil {
			return err
		}
	}
	if err := w.checkOutMissing(ctx, base, copied, root, gitDir); err != nil {
		return err
	}
	if err := w.writeGiven(ctx, base, root, gitDir); err != nil {
		return err
	}
	if err := w.applyDeltas(ctx, base, deltas, root); err != nil {
		return err
	}
	for _, name := range hidden {
		if err := fileio.Whiteout(root, name); err != nil {
			return err
		}
	}
	return nil
}

// checkOutMissing writes the files of the base that the copy does not have, and makes the
// copy's index in gitDir that of the base. Git then sees no change without reading a file.
func (w *Worktree) checkOutMissing(ctx context.Context, base *baseline, copied baseCopyFiles, root *os.Root, gitDir string) error {
	g := w.hostGit().WithWorkTree(root.Name()).WithIndex(filepath.Join(gitDir, "index"))
	if copied.Commit != w.Base {
		if err := g.Run(ctx, "read-tree", "--reset", w.Base); err != nil {
			return err
		}
	}
	var inRepository []string
	var inSubmodules []git.Entry
	for _, name := range copied.missingOf(base) {
		if file := base.Files[name]; base.inSubmodule(name) {
			inSubmodules = append(inSubmodules, git.Entry{Path: name, Mode: file.Mode, OID: file.OID})
		} else {
			inRepository = append(inRepository, name)
		}
	}
	if len(inRepository) > 0 {
		if err := g.WithStdinRecords(inRepository).Run(ctx, "checkout-index", "--index", "--force", "-z", "--stdin"); err != nil {
			return err
		}
	}
	return w.checkOutEntries(ctx, base, inSubmodules, root)
}

// surplus lists what the copy has, and the base with deltas does not. A directory stands for all beneath it.
func (c baseCopyFiles) surplus(base *baseline, deltas []git.Delta) []string {
	changed := map[string]string{} // the mode afterwards, or "" for a deleted path
	for _, d := range deltas {
		changed[d.Path] = d.To.Mode
	}
	modeOf := func(name string) string {
		if mode, isChanged := changed[name]; isChanged {
			return mode
		}
		return base.Files[name].Mode
	}
	isFile := func(name string) bool {
		mode := modeOf(name)
		return mode != "" && mode != git.ModeSubmodule
	}
	var gone []string
	for name := range c.Files {
		if !isFile(name) {
			gone = append(gone, name)
		}
	}
	if len(gone) == 0 {
		return nil
	}

	isDir := map[string]bool{}
	for _, name := range slices.AppendSeq(slices.Collect(maps.Keys(base.Files)), maps.Keys(changed)) {
		if modeOf(name) == "" {
			continue
		}
		isDir[name] = !isFile(name) // a submodule that is not checked out
		for dir := range fileio.Parents(name) {
			isDir[dir] = true
		}
	}
	hidden := map[string]bool{}
	for _, name := range gone {
		// Go down to the first step that is no directory any more. A file there covers the rest by itself.
		for step := range fileio.Parents(name + "/") {
			if isDir[step] {
				continue
			}
			if !isFile(step) {
				hidden[step] = true
			}
			break
		}
	}
	return slices.Sorted(maps.Keys(hidden))
}

// anyExists reports whether one of the directories, which containers have written, has one of names.
func anyExists(dirs, names []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		root, err := os.OpenRoot(dir)
		if err != nil {
			return true
		}
		defer root.Close()
		return slices.ContainsFunc(names, func(name string) bool {
			_, err := fileio.LstatNoSymlinks(root, name)
			return !fileio.IsMissing(err)
		})
	})
}
