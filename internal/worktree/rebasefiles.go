package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A fileMover changes the files of a worktree to those of a staged one.
type fileMover struct {
	from        string
	replaceable map[string]fileState
	q           *quarantiner
	why         string // the Hazard.Why of a file that is set aside
}

func (m *fileMover) run(ctx context.Context, deletes, puts []string) error {
	for _, name := range deletes {
		if err := m.delete(ctx, name); err != nil {
			return err
		}
	}
	for _, name := range puts {
		if err := m.put(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

func (m *fileMover) delete(ctx context.Context, name string) error {
	have, err := readState(ctx, m.q.root, name)
	if err != nil || have == (fileState{}) {
		return err
	}
	if have == m.replaceable[name] {
		err = m.q.root.Remove(name)
	} else {
		err = m.setAside(name)
	}
	fileio.PruneParents(m.q.root, name)
	return err
}

func (m *fileMover) put(ctx context.Context, name string) error {
	staged := filepath.Join(m.from, name)
	if !fileio.Exists(staged) {
		return nil // an earlier call has moved it
	}
	if err := m.clearWayTo(ctx, name); err != nil {
		return err
	}
	if err := m.q.root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return os.Rename(staged, filepath.Join(m.q.root.Name(), name))
}

// clearWayTo leaves only directories above name, and nothing at name but a file that may be replaced.
func (m *fileMover) clearWayTo(ctx context.Context, name string) error {
	root := m.q.root
	for dir := range fileio.Parents(name) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return m.removeOrSetAside(dir)
		}
	}
	have, err := readState(ctx, root, name)
	if err != nil || have != (fileState{}) && have == m.replaceable[name] {
		return err
	}
	return m.removeOrSetAside(name)
}

// removeOrSetAside removes only what holds nothing: an empty directory, or an overlay's mark of a deletion.
func (m *fileMover) removeOrSetAside(name string) error {
	info, err := m.q.root.Lstat(name)
	if fileio.IsMissing(err) || err == nil && git.ModeOf(info) == "" && m.q.root.Remove(name) == nil {
		return nil
	}
	return m.setAside(name)
}

func (m *fileMover) setAside(name string) error {
	return m.q.moveOut(name, m.why, false)
}
