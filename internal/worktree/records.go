package worktree

import (
	"bytes"
	"encoding/gob"
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// loadRecord reads a record that storeRecord wrote, and reports whether it could.
func (w *Worktree) loadRecord(name string, record any) bool {
	data, err := os.ReadFile(w.hostPath(name))
	return err == nil && gob.NewDecoder(bytes.NewReader(data)).Decode(record) == nil
}

// storeRecord writes a record atomically, and flushes its content to disk.
func (w *Worktree) storeRecord(name string, record any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(record); err != nil {
		return err
	}
	return fileio.ReplaceFile(w.hostPath(name), data.Bytes())
}

// flushHostDir flushes the host directory, so that a power cut cannot undo the
// creation or deletion of a record.
func (w *Worktree) flushHostDir() error {
	host, err := os.OpenRoot(w.hostPath(""))
	if err != nil {
		return err
	}
	defer host.Close()
	return fileio.Flush(host, []string{"."})
}
