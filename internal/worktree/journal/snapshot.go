package journal

import (
	"io/fs"
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// A Snapshot holds, by path, the metadata of files in the checkout at one moment.
type Snapshot map[string]fs.FileInfo

// TakeSnapshot records the current metadata of those paths. Call it before reading
// the files, so that Install notices any later edit.
func TakeSnapshot(checkout *os.Root, paths []string) Snapshot {
	snapshot := make(Snapshot, len(paths))
	for _, name := range paths {
		if info, err := fileio.LstatNoSymlinks(checkout, name); err == nil {
			snapshot[name] = info
		}
	}
	return snapshot
}

// changed reports whether a file was modified, replaced or deleted since the
// snapshot.
func (s Snapshot) changed(at location) bool {
	then, known := s[at.name]
	now, err := at.root.Lstat(at.name)
	if !known || err != nil {
		return true
	}
	return !os.SameFile(then, now) || then.Size() != now.Size() || then.Mode() != now.Mode() || !then.ModTime().Equal(now.ModTime())
}
