package journal

import (
	"io/fs"
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// A Snapshot says, by path, how files of the checkout looked at one moment.
type Snapshot map[string]fs.FileInfo

// TakeSnapshot notes how those paths look now. Call it before reading the files,
// so that any later edit shows.
func TakeSnapshot(checkout *os.Root, paths []string) Snapshot {
	snapshot := make(Snapshot, len(paths))
	for _, name := range paths {
		if info, err := fileio.LstatNoSymlinks(checkout, name); err == nil {
			snapshot[name] = info
		}
	}
	return snapshot
}

func (s Snapshot) changed(at location) bool {
	then, known := s[at.name]
	now, err := at.root.Lstat(at.name)
	if !known || err != nil {
		return true
	}
	return !os.SameFile(then, now) || then.Size() != now.Size() || then.Mode() != now.Mode() || !then.ModTime().Equal(now.ModTime())
}
