package worktree

import (
	"context"
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

const setupRecord = "setup"

// setupMade is the host's record of how setup made the worktree differ from
// the baseline. A path that is still as setup left it is no part of the
// change. Once the agent changes it, the whole file is the agent's.
type setupFiles map[string]setupFile

// setupFile is what setup left at one path.
type setupFile struct {
	Stamp fileState // stored records know it by this name
	// AfterAgent says that setup ran after an agent, and so may have run its code.
	AfterAgent bool
}

// A fileState tells one state of a path from another. The zero state is a deleted file.
type fileState struct {
	Mode string
	Size int64
	// Sum is a hash of the content, or a symlink's target. An ignored file has
	// ModTime instead, since node_modules is too much to read every time. An
	// edit that keeps the time then stays out of the judged tree, as the file was.
	Sum     string
	ModTime int64
}

// stateByTime is the state of an ignored file.
func stateByTime(f scannedFile) fileState {
	return fileState{Mode: f.mode, Size: f.size, ModTime: f.modTime}
}

// stateByContent is the state of a file that is judged.
func stateByContent(ctx context.Context, c *fileio.Cursor, f scannedFile) (s fileState, err error) {
	if f.withheldIn != "" && f.withheldIn != c.Root.Name() {
		withheld, err := os.OpenRoot(f.withheldIn)
		if err != nil {
			return s, err
		}
		defer withheld.Close()
		c = &fileio.Cursor{Root: withheld}
		defer c.Close()
	}
	s = fileState{Mode: f.mode, Size: f.size}
	if f.mode == git.ModeLink {
		s.Sum, err = c.Root.Readlink(f.path)
	} else {
		s.Sum, err = c.BlobID(ctx, f.path, f.size, fileio.SHA256Digits)
	}
	return s, err
}

// matches reports whether f is in the state that s was taken of.
func (s fileState) matches(ctx context.Context, c *fileio.Cursor, f scannedFile) (bool, error) {
	if s.Mode != f.mode || s.Size != f.size {
		return false, nil
	}
	if s.Sum == "" {
		return s == stateByTime(f), nil
	}
	now, err := stateByContent(ctx, c, f)
	return now == s, err
}

// hasIgnored reports whether setup made f under an ignored name, and it is unchanged.
func (m setupFiles) hasIgnored(f scannedFile) bool {
	entry, ok := m[f.path]
	return ok && !f.isDir() && entry.Stamp == stateByTime(f)
}

// deleted reports whether setup deleted a file of the base.
func (m setupFiles) deleted(name string) bool {
	entry, ok := m[name]
	return ok && entry.Stamp == fileState{}
}

// setupMade returns nothing if no setup has run or its record is damaged. More is judged then, never less.
func (w *Worktree) loadSetupFiles() setupFiles {
	var record setupFiles
	if !w.loadRecord(setupRecord, &record) {
		return nil
	}
	return record
}
