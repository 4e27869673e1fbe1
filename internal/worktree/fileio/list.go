package fileio

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// An Entry is a name in a directory.
type Entry struct {
	Name string
	// Type is 0 for a regular file. Otherwise it is fs.ModeDir, fs.ModeSymlink,
	// fs.ModeCharDevice, or for anything else fs.ModeIrregular.
	Type fs.FileMode
}

// IsDir reports whether the entry is a directory.
func (e Entry) IsDir() bool { return e.Type == fs.ModeDir }

// IsSpecial reports whether the entry is a FIFO, socket or device.
func (e Entry) IsSpecial() bool { return e.Type&^(fs.ModeDir|fs.ModeSymlink) != 0 }

// Join returns the path of name in dir. Both must be clean, which makes it much quicker than path.Join.
func Join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// ListDir is a faster ReadDir that returns only names and types, and so needs no
// stat for each entry.
func ListDir(root *os.Root, dir string) ([]Entry, error) {
	c := &Cursor{Root: root}
	defer c.Close()
	return c.ListDir(dir)
}

// The offsets in a record of getdents64(2).
const (
	direntLength = 16
	direntType   = 18
	direntName   = 19
)

// ListDir returns a directory's entries, sorted.
func (c *Cursor) ListDir(dir string) (entries []Entry, err error) {
	if err := c.open(dir); err != nil {
		return nil, err
	}
	for buffer := c.scratch(); ; {
		var n int
		err := retryEINTR(dir, func() (err error) {
			n, err = unix.Getdents(c.fd, buffer)
			return err
		})
		if err != nil {
			return nil, err
		}
		if n == 0 {
			slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
			return entries, nil
		}
		if entries, err = c.appendEntries(entries, buffer[:n]); err != nil {
			return nil, err
		}
	}
}

// appendEntries parses the records that were read from the cursor's directory.
func (c *Cursor) appendEntries(entries []Entry, records []byte) ([]Entry, error) {
	for len(records) > 0 {
		record := records[:binary.NativeEndian.Uint16(records[direntLength:])]
		records = records[len(record):]
		padded := record[direntName:]
		name := string(padded[:bytes.IndexByte(padded, 0)])
		if name == "." || name == ".." {
			continue
		}
		mode := uint32(record[direntType]) << 12 // as DTTOIF in dirent.h

		// Some file systems give no types.
		if record[direntType] == unix.DT_UNKNOWN {
			stat, err := c.Lstat(Join(c.dirName, name))
			if IsMissing(err) {
				continue
			}
			if err != nil {
				return nil, err
			}
			mode = stat.Mode
		}
		entries = append(entries, Entry{name, TypeOf(mode)})
	}
	return entries, nil
}

// TypeOf returns the Entry.Type for the mode in a unix.Stat_t.
func TypeOf(mode uint32) fs.FileMode {
	switch mode & unix.S_IFMT {
	case unix.S_IFREG:
		return 0
	case unix.S_IFDIR:
		return fs.ModeDir
	case unix.S_IFLNK:
		return fs.ModeSymlink
	case unix.S_IFCHR:
		return fs.ModeCharDevice
	}
	return fs.ModeIrregular
}
