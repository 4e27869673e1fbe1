package dirtree

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Flush returns once all that was written beneath dir would outlive a power
// cut. It writes out the whole file system, which beats a sync for each file.
func Flush(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := unix.Syncfs(int(f.Fd())); err != nil {
		return &fs.PathError{Op: "syncfs", Path: dir, Err: err}
	}
	return nil
}
