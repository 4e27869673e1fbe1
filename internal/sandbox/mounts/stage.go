package mounts

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
)

// WorldReadable reports whether every account can reach and read m.Source. It does not check
// the files beneath.
func (m Mount) WorldReadable() bool {
	need := fs.FileMode(0o004)
	for path := m.Source; ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err != nil || info.Mode()&need == 0 {
			return false
		}
		if path == "/" {
			return true
		}
		need = 0o001 // a parent only has to be searchable
	}
}

// Stage mirrors m at path, for an engine whose account cannot reach the original, such
// as one under root's home. The original's permissions do not change.
func (m Mount) Stage(path string) (Mount, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return Mount{}, err
	}
	return Mount{path, m.Target}, dirtree.Mirror(m.Source, path)
}
