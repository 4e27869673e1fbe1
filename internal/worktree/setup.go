package worktree

import (
	"context"
	"iter"
	"maps"
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

const setupRecord = "setup"

// setupFiles records, by path, how setup made the worktree differ from the
// baseline. A file that is still as setup left it is not part of the change. Once
// the agent edits it, the whole file counts as the agent's.
type setupFiles map[string]setupFile

// A setupFile is what setup left at one path. It is stored with gob, so its field
// names and those of fileState must not change.
type setupFile struct {
	Stamp fileState
	// AfterAgent says that setup ran after an agent, and so may have run the agent's
	// code.
	AfterAgent bool
}

// A fileState identifies the state of a file, to detect a later edit. The zero
// value means a deleted file.
type fileState struct {
	Mode string
	Size int64
	// Sum is a hash of the content, or a symlink's target. An ignored file has
	// ModTime instead, because node_modules is too large to hash at every scan. An
	// edit that preserves the time goes unnoticed, which leaves the file out of the
	// judged tree, as it already was.
	Sum     string
	ModTime int64
}

// stateByTime returns the state of an ignored file.
func stateByTime(f scannedFile) fileState {
	return fileState{Mode: f.mode, Size: f.size, ModTime: f.modTime}
}

// stateByContent returns the state of a file that is not ignored.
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

// matches reports whether f is still in state s.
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

// loadSetupFiles returns none if no setup has run or its record is damaged. That is
// safe: it makes more files count as the change, never fewer.
func (w *Worktree) loadSetupFiles() setupFiles {
	record := setupFiles{}
	if !w.loadRecord(setupRecord, &record) {
		return setupFiles{}
	}
	return record
}

// addSetupFiles adds to the record of what setup did.
func (w *Worktree) addSetupFiles(more setupFiles) error {
	record := w.loadSetupFiles()
	maps.Copy(record, more)
	return w.storeRecord(setupRecord, record)
}

// forgetSetupFiles takes paths out of the record of what setup did, so that they count as the change.
func (w *Worktree) forgetSetupFiles(names iter.Seq[string]) error {
	record := w.loadSetupFiles()
	before := len(record)
	for name := range names {
		delete(record, name)
	}
	if len(record) == before {
		return nil
	}
	return w.storeRecord(setupRecord, record)
}
