package removal

import (
	"context"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// Salvaged is one lane's work, as Salvage found it.
type Salvaged struct {
	ID       string `json:"lane_id"`
	Checkout string `json:"repo"`
	Base     string `json:"base_commit"`
	Worktree string `json:"worktree_path"`
	// Patch is the file that was written. It is empty if there is nothing to save, or after an Error.
	Patch string `json:"patch"`
	Error string `json:"error"`
	KeptPaths
}

// Salvage writes what rm would keep of each lane's files to a patch in the directory
// to. It reads the lanes' own files and never the database, and replaces no file.
func Salvage(ctx context.Context, dirs home.Dirs, to string) ([]Salvaged, error) {
	to, err := filepath.Abs(to)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(to, 0o700); err != nil {
		return nil, fault.Input("%w", err).Hint("name a directory that can be made")
	}
	all := []Salvaged{}
	for _, id := range files.WithWorktree(dirs) {
		all = append(all, salvageLane(ctx, dirs, id, filepath.Join(to, id+".patch")))
	}
	return all, context.Cause(ctx)
}

func salvageLane(ctx context.Context, dirs home.Dirs, id, patch string) Salvaged {
	w, err := workFromFiles(dirs, id)
	found := Salvaged{ID: id, Checkout: w.subject.Checkout, Base: w.tree.Base, Worktree: w.tree.Path(), KeptPaths: keptPaths(new(worktree.Kept))}
	if err != nil {
		found.Error = err.Error()
		return found
	}
	kept, err := w.tree.KeepAsPatch(ctx, w.keepOptions(ctx), patch)
	if err != nil {
		found.Error = err.Error()
		return found
	}
	found.Patch, found.KeptPaths = kept.Patch, keptPaths(kept)
	return found
}
