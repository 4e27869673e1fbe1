package worktree

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// layersRecord lists the layers that containers see beneath the worktree, the uppermost first.
// They are the directories of what install steps have made.
const layersRecord = "layers"

// LieOver readies the worktree to lie over layers, and records them.
func (w *Worktree) LieOver(ctx context.Context, layers []string) error {
	if !slices.Equal(w.loadLayers(), layers) {
		if err := w.storeRecord(layersRecord, layers); err != nil {
			return err
		}
	}
	root, base, err := w.openWithBaseline()
	if err != nil {
		return err
	}
	defer root.Close()
	return w.copySelfIgnores(ctx, root, base)
}

func (w *Worktree) loadLayers() (layers []string) {
	w.loadRecord(layersRecord, &layers)
	return layers
}

// openLayers leaves out any that is gone.
func (w *Worktree) openLayers() (layers []*os.Root) {
	for _, dir := range w.loadLayers() {
		if layer, err := os.OpenRoot(dir); err == nil {
			layers = append(layers, layer)
		}
	}
	return layers
}

func closeAll(roots []*os.Root) {
	for _, root := range roots {
		root.Close()
	}
}

// installedDirs lists the layers' outermost directories that the base does not have, as far as keep accepts them.
func (w *Worktree) installedDirs(base *baseline, keep func(layer *os.Root, dir string) bool) (found []string) {
	layers := w.openLayers()
	defer closeAll(layers)
	for _, layer := range layers {
		for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
			entries, _ := fileio.ListDir(layer, dirs[0]) // a container could not read it either
			for _, entry := range entries {
				switch name := fileio.Join(dirs[0], entry.Name); {
				case !entry.IsDir() || isDotGit(entry.Name):
				case base.isDir(name):
					dirs = append(dirs, name)
				case keep(layer, name):
					found = append(found, name)
				}
			}
		}
	}
	return found
}

// copySelfIgnores gives the worktree the rule of each installed directory that ignores itself, as a
// virtual environment does. Otherwise what a container writes in there would count as the lane's
// change, since a scan reads no layer's rules. The rules are recorded as setup's files.
func (w *Worktree) copySelfIgnores(ctx context.Context, root *os.Root, base *baseline) error {
	baseRules := w.baseIgnoreRules(base)
	defer baseRules.Close()
	copied := setupFiles{}
	for _, dir := range w.installedDirs(base, ignore.DirIgnoresItself) {
		rules := path.Join(dir, ".gitignore")
		ignored, err := baseRules.Ignores(ctx, dir, true)
		if err != nil {
			return err
		}
		if ignored || !isFreePath(root, rules) {
			continue
		}
		if err := replaceEntry(root, rules, "", []byte("*\n")); err != nil {
			return err
		}
		info, err := root.Lstat(rules)
		if err != nil {
			return err
		}
		copied[rules] = setupFile{Stamp: stateByTime(newScannedFile(rules, info))}
	}
	if len(copied) == 0 {
		return nil
	}
	return w.addSetupFiles(copied)
}
