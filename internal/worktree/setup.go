package worktree

import (
	"bytes"
	"context"
	"encoding/gob"
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

const setupRecord = "setup"

// setupMade is the host's record of how setup made the worktree differ from
// the baseline. A path that is still as setup left it is no part of the
// change. Once the agent changes it, the whole file is the agent's.
type setupMade map[string]made

// made is what setup left at one path.
type made struct {
	Stamp stamp
	// AfterAgent says that setup ran after an agent, and so may have run its code.
	AfterAgent bool
}

// A stamp tells one state of a path from another. The zero stamp is a deleted file.
type stamp struct {
	Mode string
	Size int64
	// Sum is a hash of the content, or a symlink's target. An ignored file has
	// ModTime instead, since node_modules is too much to read every time. An
	// edit that keeps the time then stays out of the judged tree, as the file was.
	Sum     string
	ModTime int64
}

// quickStamp stamps an ignored file.
func quickStamp(f dated) stamp { return stamp{Mode: f.mode, Size: f.size, ModTime: f.modTime} }

// fullStamp stamps a file by its content.
func fullStamp(ctx context.Context, c *fileio.Cursor, f dated) (s stamp, err error) {
	s = stamp{Mode: f.mode, Size: f.size}
	if f.mode == git.ModeLink {
		s.Sum, err = c.Root.Readlink(f.path)
	} else {
		s.Sum, err = c.BlobID(ctx, f.path, f.size, fileio.SHA256Digits)
	}
	return s, err
}

// matches reports whether f is in the state that s was taken of.
func (s stamp) matches(ctx context.Context, c *fileio.Cursor, f dated) (bool, error) {
	if s.Mode != f.mode || s.Size != f.size {
		return false, nil
	}
	if s.Sum == "" {
		return s == quickStamp(f), nil
	}
	now, err := fullStamp(ctx, c, f)
	return now == s, err
}

// hasIgnored reports whether setup made f under an ignored name, and it is unchanged.
func (m setupMade) hasIgnored(f dated) bool {
	entry, ok := m[f.path]
	return ok && !f.isDir() && entry.Stamp == quickStamp(f)
}

// deleted reports whether setup deleted a file of the base.
func (m setupMade) deleted(name string) bool {
	entry, ok := m[name]
	return ok && entry.Stamp == stamp{}
}

// setupMade returns nothing if no setup has run or its record is damaged. More is judged then, never less.
func (w *Worktree) setupMade() setupMade {
	var record setupMade
	if !w.load(setupRecord, &record) {
		return nil
	}
	return record
}

// load reads a record that store wrote, and reports whether it could.
func (w *Worktree) load(name string, record any) bool {
	data, err := os.ReadFile(w.host(name))
	return err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(record) == nil
}

// store writes one of the host's records, so that it outlasts a power cut.
func (w *Worktree) store(name string, record any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(record); err != nil {
		return err
	}
	fresh := w.host(name + ".new")
	if err := os.WriteFile(fresh, data.Bytes(), 0o600); err != nil {
		return err
	}
	if err := w.flushRecord(name + ".new"); err != nil {
		return err
	}
	return os.Rename(fresh, w.host(name))
}

// flushRecord makes one of the host's records outlast a power cut, or with "." the list of them.
func (w *Worktree) flushRecord(name string) error {
	host, err := os.OpenRoot(w.host(""))
	if err != nil {
		return err
	}
	defer host.Close()
	return fileio.Flush(host, []string{name})
}
