package worktree

import (
	"bytes"
	"encoding/gob"
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// loadRecord reads a record that store wrote, and reports whether it could.
func (w *Worktree) loadRecord(name string, record any) bool {
	data, err := os.ReadFile(w.hostPath(name))
	return err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(record) == nil
}

// storeRecord writes one of the host's records, so that it outlasts a power cut.
func (w *Worktree) storeRecord(name string, record any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(record); err != nil {
		return err
	}
	fresh := w.hostPath(name + ".new")
	if err := os.WriteFile(fresh, data.Bytes(), 0o600); err != nil {
		return err
	}
	if err := w.flushHostDir(name + ".new"); err != nil {
		return err
	}
	return os.Rename(fresh, w.hostPath(name))
}

// flushRecord makes one of the host's records outlast a power cut, or with "." the list of them.
func (w *Worktree) flushHostDir(name string) error {
	host, err := os.OpenRoot(w.hostPath(""))
	if err != nil {
		return err
	}
	defer host.Close()
	return fileio.Flush(host, []string{name})
}
