package worktree

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// layersRecord lists the layers that containers see beneath the worktree, the uppermost first.
// They are the directories of what install steps have made.
const layersRecord = "layers"

// LieOver readies the worktree to lie over layers, and records them.
func (w *Worktree) LieOver(ctx context.Context, layers []string) error {
	if !slices.Equal(w.loadLayers(), layers) {
		// It is not flushed. After a power cut the lane's installs are looked up again.
		if err := writeGob(w.hostPath(layersRecord), layers); err != nil {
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

// adoptInstalled reports whether a layer has a file at f's path. If so, the scan goes on as if setup had
// made that file. So an agent that installs again what git does not ignore has changed nothing.
func (s *scanner) adoptInstalled(ctx context.Context, f scannedFile) bool {
	for _, layer := range s.layers {
		c := &fileio.Cursor{Root: layer}
		state := stateAt(ctx, c, f.path)
		c.Close()
		if state != (fileState{}) {
			s.setup[f.path] = setupFile{Stamp: state}
			return true
		}
	}
	return false
}

// UncoverLayers moves to the quarantine what containers have written over the installed directories
// that git ignores. Call it after a power cut, since a damaged file there would hide a whole one.
func (w *Worktree) UncoverLayers(ctx context.Context) ([]Hazard, error) {
	if len(w.loadLayers()) == 0 || !fileio.Exists(w.Path()) {
		return nil, nil
	}
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s, err := w.scanUnlimited(ctx, root, base)
	if err != nil {
		return nil, err
	}
	isUnjudged := func(_ *os.Root, dir string) bool {
		return slices.Contains(s.selfIgnoring, dir) || slices.ContainsFunc(s.ignored, func(f scannedFile) bool { return f.path == dir })
	}
	q := &quarantiner{w: w, root: root, base: base}
	for _, dir := range lists.SortedSet(w.installedDirs(base, isUnjudged)) {
		if err := q.moveOut(dir, "lay over installed files, and the power cut may have damaged it", false); err != nil {
			return q.hazards, err
		}
	}
	return q.hazards, nil
}
