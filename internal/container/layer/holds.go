package layer

import (
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/filelock"
)

// Holds are the layers that one user has in use. No process can remove them until
// Release is called or this one ends. The zero value holds none.
type Holds struct{ releases map[string]func() }

// add holds the layer at path, and reports whether that exists.
func (h *Holds) add(path string) bool {
	if h.releases[path] != nil {
		return true
	}
	release, err := filelock.TryDirShared(path)
	if err != nil {
		return false
	}
	// Remove may have renamed it between our opening and our locking it.
	if !dirtree.MayExist(path) {
		release()
		return false
	}
	h.keep(path, release)
	return true
}

func (h *Holds) keep(path string, release func()) {
	if h.releases == nil {
		h.releases = map[string]func(){}
	}
	h.releases[path] = release
}

// Release lets go of every layer.
func (h *Holds) Release() {
	for _, release := range h.releases {
		release()
	}
	clear(h.releases)
}
