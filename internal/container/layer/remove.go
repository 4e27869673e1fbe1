package layer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/filelock"
)

// Besides its layers, a store has these.
const (
	draftPrefix = ".filling" // a layer that is being filled
	trashPrefix = ".removed" // a layer that is being deleted
	lockSuffix  = ".lock"    // after a draft's name: locked by whoever fills it
)

// InUse reports whether some process holds the layer now.
func (l Layer) InUse() bool {
	unlock, err := filelock.TryDir(l.Path)
	if err == nil {
		unlock()
	}
	return errors.Is(err, filelock.ErrTaken)
}

// Remove deletes a layer unless some process holds it, and reports whether it did.
func (s Store) Remove(l Layer) (removed bool, err error) {
	unlock, err := filelock.TryDir(l.Path)
	if errors.Is(err, filelock.ErrTaken) || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer unlock()
	// The rename keeps a half-deleted layer from being taken for a whole one.
	trash := filepath.Join(s.Dir, trashPrefix+l.Name)
	if err := dirtree.RemoveAll(trash); err != nil {
		return false, err
	}
	if err := os.Rename(l.Path, trash); err != nil {
		return false, err
	}
	return true, dirtree.RemoveAll(trash)
}

// Trim removes the layers that no process holds, but for the newest few.
func (s Store) Trim(keep int) (err error) {
	all := s.List()
	for _, l := range all[min(keep, len(all)):] {
		_, removeErr := s.Remove(l)
		err = errors.Join(err, removeErr)
	}
	return err
}

// Leftovers calls visit for each directory that a killed process left half filled or half
// deleted. Nothing starts to fill it again until visit has returned, so visit may delete it.
func (s Store) Leftovers(visit func(path string)) {
	entries, _ := os.ReadDir(s.Dir) // there may be none yet
	for _, entry := range entries {
		path := filepath.Join(s.Dir, entry.Name())
		switch {
		case !entry.IsDir():
		case strings.HasPrefix(entry.Name(), trashPrefix):
			visit(path)
		case strings.HasPrefix(entry.Name(), draftPrefix):
			if unlock, err := filelock.Try(path + lockSuffix); err == nil {
				visit(path)
				unlock()
			}
		}
	}
}
