package worktree

import (
	"os"
	"path"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// CopySelfIgnores readies the worktree to lie over layers, the directories of what install
// steps have made. Where one has a new directory that ignores itself, as a virtual
// environment does, the worktree gets that rule too. Otherwise what a container writes
// in there would count as the lane's change, since the host sees no layer.
func (w *Worktree) CopySelfIgnores(layers []string) error {
	if len(layers) == 0 {
		return nil
	}
	root, base, err := w.openWithBaseline()
	if err != nil {
		return err
	}
	defer root.Close()
	for _, dir := range layers {
		layer, err := os.OpenRoot(dir)
		if err != nil {
			return err
		}
		found := selfIgnoringBeneath(layer, base, ".")
		layer.Close()
		for _, name := range found {
			if rules := path.Join(name, ".gitignore"); isFreePath(root, rules) {
				if err := replaceEntry(root, rules, "", []byte("*\n")); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// selfIgnoringBeneath lists a layer's outermost new directories that ignore themselves.
func selfIgnoringBeneath(layer *os.Root, base *baseline, dir string) (found []string) {
	entries, _ := fileio.ListDir(layer, dir) // what cannot be read has no rule to copy
	for _, entry := range entries {
		switch name := path.Join(dir, entry.Name); {
		case !entry.IsDir() || isDotGit(entry.Name):
		case base.isDir(name):
			found = append(found, selfIgnoringBeneath(layer, base, name)...)
		case ignore.DirIgnoresItself(layer, name):
			found = append(found, name)
		}
	}
	return found
}
