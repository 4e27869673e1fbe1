package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// openStore refuses a database that has been emptied, which SQLite would take
// for a new one: the lanes would then seem never to have existed.
func openStore(ctx context.Context, dirs home.Dirs) (*store.Store, error) {
	if info, err := os.Stat(dirs.Database()); err == nil && info.Size() == 0 && len(laneDirs(dirs)) > 0 {
		return nil, store.Damaged(fmt.Errorf("%s is empty", dirs.Database()))
	}
	return store.Open(ctx, dirs.Database())
}

// laneDirs returns the names of the lanes that have a worktree, on record or not.
func laneDirs(dirs home.Dirs) (ids []string) {
	entries, _ := os.ReadDir(dirs.Lanes()) // there may be none yet
	for _, entry := range entries {
		if isThere(filepath.Join(dirs.Lanes(), entry.Name(), "work")) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// CheckState reads the whole state database, if there is one, and returns the
// lanes that have files and no record. An error for damage wraps store.ErrDamaged.
func CheckState(ctx context.Context, dirs home.Dirs) (unrecorded []string, err error) {
	ids := laneDirs(dirs) // first, since a lane is on record before it has files
	if !isThere(dirs.Database()) {
		return ids, nil
	}
	s, err := openStore(ctx, dirs)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.Check(ctx); err != nil {
		return nil, err
	}
	if err := s.CheckRoom(); err != nil {
		return nil, err
	}
	for _, id := range ids {
		_, err := s.Get(ctx, id)
		if errors.Is(err, ErrNotFound) && isThere(filepath.Join(dirs.Lanes(), id)) {
			unrecorded = append(unrecorded, id)
		}
	}
	return unrecorded, nil
}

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
	r := &Runner{dirs: dirs} // with no store
	all := []Salvaged{}
	for _, id := range laneDirs(dirs) {
		all = append(all, r.salvageLane(ctx, id, filepath.Join(to, id+".patch")))
	}
	return all, context.Cause(ctx)
}

func (r *Runner) salvageLane(ctx context.Context, id, patch string) Salvaged {
	l, tree, err := r.laneFromFiles(id)
	found := Salvaged{ID: id, Checkout: l.Checkout, Base: l.Base, Worktree: tree.Path(), KeptPaths: keptPaths(new(worktree.Kept))}
	if err != nil {
		found.Error = err.Error()
		return found
	}
	kept, err := tree.KeepAsPatch(ctx, r.keepOptions(ctx, l, tree), patch)
	if err != nil {
		found.Error = err.Error()
		return found
	}
	found.Patch, found.KeptPaths = kept.Patch, keptPaths(kept)
	return found
}

// laneFromFiles describes a lane as far as its files tell, for when the store
// cannot be read. After an error, the results say only where those files are.
func (r *Runner) laneFromFiles(id string) (*lane.Lane, *worktree.Worktree, error) {
	l := &lane.Lane{ID: id, Dir: filepath.Join(r.dirs.Lanes(), id), LogDir: r.dirs.Logs}
	tree, err := worktree.FromDir(l.Dir)
	if err != nil {
		return l, &worktree.Worktree{Dir: l.Dir}, err
	}
	l.Checkout, l.Repository, l.Base = tree.Repo.Root, tree.Repo.CommonDir, tree.Base
	return l, r.worktree(l), nil
}
