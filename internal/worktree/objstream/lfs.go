package objstream

import (
	"io"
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

var lfsID = lazyregexp.New(`oid sha256:([0-9a-f]{64})`)

// PossibleLFSTargets returns every id that git-lfs might take a blob to refer to. It accepts
// more spellings of a pointer than the one that it writes, and reads only a blob's beginning.
func PossibleLFSTargets(blob io.Reader) (ids []string, err error) {
	beginning, err := io.ReadAll(io.LimitReader(blob, maxLFSPointerSize))
	for _, match := range lfsID.FindAllStringSubmatch(string(beginning), -1) {
		ids = append(ids, match[1])
	}
	return ids, err
}

// LFSPath returns where git-lfs keeps the content with that id in the storage
// directory dir.
func LFSPath(dir, oid string) string { return filepath.Join(dir, "objects", oid[:2], oid[2:4], oid) }
