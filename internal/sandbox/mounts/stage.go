package mounts

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
)

// Public reports whether any account can reach and read the top of m.
func (m Mount) Public() bool {
	need := fs.FileMode(0o004)
	for path := m.Source; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err != nil || info.Mode()&need == 0 {
			return false
		}
		if need = 0o001; path == "/" {
			return true
		}
	}
}

// Stage mirrors m at path, for an engine whose account cannot get to the
// original, as under root's home. The original's permissions stay as they are.
func (m Mount) Stage(path string) (Mount, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return Mount{}, err
	}
	return Mount{path, m.Target}, dirtree.Mirror(m.Source, path)
}
