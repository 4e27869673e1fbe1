package worktree

import (
	"context"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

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
