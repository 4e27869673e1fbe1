package layer

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Share replaces each file beneath dir with a hard link to the file at the same path
// beneath earlier, if the two are equal. A new version of a layer then takes only the
// space of what is new in it. Nothing may be writing to either tree.
//
// It follows no symbolic link. What it cannot share stays as it is, so it returns no error.
func Share(dir, earlier string) {
	s := sharer{ours: make([]byte, 64<<10), theirs: make([]byte, 64<<10)}
	s.shareDir(unix.AT_FDCWD, dir, unix.AT_FDCWD, earlier)
}

// A sharer has the buffers for comparing two files.
type sharer struct{ ours, theirs []byte }

func openAt(dir int, name string, flags int) (*os.File, error) {
	fd, err := unix.Openat(dir, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (s sharer) shareDir(parent int, name string, earlierParent int, earlierName string) {
	earlierDir, err := openAt(earlierParent, earlierName, unix.O_DIRECTORY)
	if err != nil {
		return
	}
	defer earlierDir.Close()
	ourDir, err := openAt(parent, name, unix.O_DIRECTORY)
	if err != nil {
		return
	}
	defer ourDir.Close()
	dir, earlier := int(ourDir.Fd()), int(earlierDir.Fd())

	// npm goes by the times of directories, and Go makes those of its modules read-only.
	var before unix.Stat_t
	if unix.Fstat(dir, &before) != nil || unix.Fchmod(dir, before.Mode|0o700) != nil {
		return
	}
	defer unix.Fchmod(dir, before.Mode)                                                                        //nolint:errcheck // it worked a moment ago
	defer unix.UtimesNanoAt(parent, name, []unix.Timespec{before.Atim, before.Mtim}, unix.AT_SYMLINK_NOFOLLOW) //nolint:errcheck // as above

	children, _ := ourDir.Readdirnames(-1)
	// A link would give a source file another time than the one in its bytecode, which Python then ignores.
	hasBytecode := slices.Contains(children, "__pycache__")
	for _, child := range children {
		var ours, theirs unix.Stat_t
		switch {
		case unix.Fstatat(dir, child, &ours, unix.AT_SYMLINK_NOFOLLOW) != nil:
		case ours.Mode&unix.S_IFMT == unix.S_IFDIR:
			s.shareDir(dir, child, earlier, child)
		case ours.Mode&unix.S_IFMT != unix.S_IFREG, hasBytecode && strings.HasSuffix(child, ".py"):
		case unix.Fstatat(earlier, child, &theirs, unix.AT_SYMLINK_NOFOLLOW) != nil:
		case ours.Mode == theirs.Mode && ours.Size == theirs.Size && s.sameContent(dir, earlier, child):
			link(earlier, dir, child)
		}
	}
}

// sameContent compares the regular files called name in two directories.
func (s sharer) sameContent(dir, earlier int, name string) bool {
	ours, err := openAt(dir, name, 0)
	if err != nil {
		return false
	}
	defer ours.Close()
	theirs, err := openAt(earlier, name, 0)
	if err != nil {
		return false
	}
	defer theirs.Close()
	for {
		n, err := io.ReadFull(ours, s.ours)
		m, _ := io.ReadFull(theirs, s.theirs)
		if !bytes.Equal(s.ours[:n], s.theirs[:m]) {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}

// link puts a hard link to from's file in place of to's, in one step.
func link(from, to int, name string) {
	const temporary = ".laneward-link"
	if unix.Linkat(from, name, to, temporary, 0) != nil {
		return
	}
	if unix.Renameat(to, temporary, to, name) != nil {
		_ = unix.Unlinkat(to, temporary, 0)
	}
}
