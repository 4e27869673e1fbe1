package worktree

import (
	"path/filepath"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// Submodules returns the submodules whose files the lane has. It returns none if the
// baseline cannot be read, which every use of the worktree goes on to report.
func (w *Worktree) Submodules() submodule.Pins {
	if !fileio.Exists(filepath.Join(w.GitDir(), submodulesDir)) {
		return nil // without reading the baseline
	}
	base, err := w.loadBaseline()
	if err != nil {
		return nil
	}
	return base.Submodules
}

// submodulesDir, in a git directory, holds the git directories of its submodules.
const submodulesDir = "modules"
