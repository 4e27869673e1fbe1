package dirtree

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// Flush returns once everything written beneath dir would survive a power cut. It
// syncs the whole file system, which is faster than syncing each file.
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
