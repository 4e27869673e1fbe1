package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/store"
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
	// Patch is the file that was written. It is empty if the lane has changed nothing, or after an Error.
	Patch string `json:"patch"`
	Error string `json:"error"`
}

// Salvage writes each lane's change, judged or not, to a patch in the directory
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
	for _, id := range laneDirs(dirs) {
		dir := filepath.Join(dirs.Lanes(), id)
		found := Salvaged{ID: id, Worktree: filepath.Join(dir, "work")}
		tree, err := worktree.FromDir(dir)
		if err == nil {
			found.Checkout, found.Base = tree.Repo.Root, tree.Base
			found.Patch, err = writePatch(ctx, tree, filepath.Join(to, id+".patch"))
		}
		if err != nil {
			found.Error = err.Error()
		}
		all = append(all, found)
	}
	return all, context.Cause(ctx)
}

// writePatch returns path, or "" if there is no change to write.
func writePatch(ctx context.Context, tree *worktree.Worktree, path string) (string, error) {
	evidence, err := tree.Evidence(ctx)
	if err != nil || len(evidence.Changes) == 0 {
		return "", err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("%s exists already, and was left as it is", path)
	} else if err != nil {
		return "", err
	}
	err = tree.Diff(ctx, evidence.Tree, f, false)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		_ = os.Remove(path) // part of a patch would pass for the whole
		return "", err
	}
	return path, nil
}
