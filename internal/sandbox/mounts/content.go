package mounts

import (
	"io/fs"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
)

// checkContent refuses a tree that holds a socket, a FIFO or a device, or that cannot
// be read. records is as in ResolveWithRecords, or "".
func checkContent(source, records string) error {
	if isRecorded(source, records) {
		return nil
	}
	search := newSearchRecord()
	err := filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		what := "a socket"
		switch {
		case err != nil:
			return fault.Input("cannot mount %s: %w", source, err).Hint("mount only what you can read")
		case entry.IsDir():
			search.add(path) // WalkDir reads it only after this
			return nil
		case entry.Type()&fs.ModeNamedPipe != 0:
			what = "a FIFO"
		case entry.Type()&fs.ModeDevice != 0:
			what = "a device"
		case entry.Type()&fs.ModeSocket == 0:
			return nil
		}
		return fault.Input("cannot mount %s: %s is %s, which works even when read-only", source, path, what).Hint("mount only the directory that the lane needs")
	})
	if err == nil {
		search.save(source, records)
	}
	return err
}
