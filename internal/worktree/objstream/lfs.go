package objstream

import (
	"path/filepath"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var lfsPointer = lazyregexp.New(`^version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\n`)

// LFSTarget returns the id that an LFS pointer refers to, or "" if blob is not a
// pointer.
func LFSTarget(blob []byte) string {
	if pointer := lfsPointer.FindSubmatch(blob); pointer != nil {
		return string(pointer[1])
	}
	return ""
}

// LFSPath returns where git-lfs keeps the content with that id in the storage
// directory dir.
func LFSPath(dir, oid string) string { return filepath.Join(dir, "objects", oid[:2], oid[2:4], oid) }
