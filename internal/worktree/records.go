package worktree

import (
	"os"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// loadRecord reads a record that storeRecord wrote, and reports whether it could.
func (w *Worktree) loadRecord(name string, record any) bool {
	return fileio.ReadGob(w.hostPath(name), record) == nil
}

// writeGob writes a file that nothing reads yet. It does not wait for the disk.
func writeGob(file string, value any) error {
	data, err := fileio.EncodeGob(value)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// storeRecord writes a record atomically, and flushes its content to disk.
func (w *Worktree) storeRecord(name string, record any) error {
	data, err := fileio.EncodeGob(record)
	if err != nil {
		return err
	}
	return fileio.ReplaceFile(w.hostPath(name), data)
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
