package homepack

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Unpack writes an archive that Pack made into dir, which it makes if need be. It replaces
// what is in the way, follows no link, and refuses an archive that Pack could not have made.
// After an error, dir may hold some of the files.
func Unpack(untrusted io.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := &unpacker{root: root, isDir: map[string]bool{".": true}}
	archive := tar.NewReader(io.LimitReader(untrusted, MaxArchiveSize))
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return u.finishDirs()
		}
		if err != nil {
			return errDamaged(err)
		}
		if err := u.admit(header); err != nil {
			return err
		}
		err = u.write(header, archive)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return errDamaged(err)
		}
		if err != nil {
			return fileio.ReadError(header.Name, err)
		}
	}
}

func errDamaged(err error) error {
	return fault.Input("the archive of the lane's HOME is damaged: %w", err)
}

// An unpacker holds the state of one call of Unpack.
type unpacker struct {
	root *os.Root
	// isDir has every name so far, and says whether it is a directory.
	isDir map[string]bool
	dirs  []*tar.Header
	used  cost
}

// admit checks and counts an entry. Its directory must be an earlier entry, so it cannot lie beneath a link.
func (u *unpacker) admit(h *tar.Header) error {
	_, seen := u.isDir[h.Name]
	isPlain := filepath.IsLocal(h.Name) && path.Clean(h.Name) == h.Name && !fileio.TooDeep(h.Name)
	if seen || !isPlain || !u.isDir[path.Dir(h.Name)] {
		return fault.Input("the archive of the lane's HOME has %.200q out of place", h.Name)
	}
	if !slices.Contains([]byte{tar.TypeDir, tar.TypeReg, tar.TypeSymlink}, h.Typeflag) || h.Size < 0 {
		return fault.Input("the archive of the lane's HOME has %.200q, which is no file, directory or link", h.Name)
	}
	u.isDir[h.Name] = h.Typeflag == tar.TypeDir
	u.used = u.used.plus(costOf(h.Name, h.Linkname, h.Size))
	if !u.used.fits() {
		return fault.Input("the archive of the lane's HOME has more than %d MiB, or too many files", MaxSize>>20)
	}
	return nil
}

func (u *unpacker) write(h *tar.Header, content io.Reader) error {
	if h.Typeflag == tar.TypeDir {
		u.dirs = append(u.dirs, h)
		if fileio.IsDir(u.root, h.Name) {
			return nil
		}
	}
	if err := u.root.RemoveAll(h.Name); err != nil {
		return err
	}
	switch h.Typeflag {
	case tar.TypeDir:
		return u.root.Mkdir(h.Name, 0o700)
	case tar.TypeSymlink:
		return u.root.Symlink(h.Linkname, h.Name)
	}
	data, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	if err := u.root.WriteFile(h.Name, data, 0o600); err != nil {
		return err
	}
	return u.setTimeAndMode(h)
}

// finishDirs gives the directories their times and modes, now that nothing more is written to them.
func (u *unpacker) finishDirs() error {
	for _, h := range slices.Backward(u.dirs) {
		if err := u.setTimeAndMode(h); err != nil {
			return fileio.ReadError(h.Name, err)
		}
	}
	return nil
}

func (u *unpacker) setTimeAndMode(h *tar.Header) error {
	if err := u.root.Chtimes(h.Name, time.Time{}, h.ModTime); err != nil {
		return err
	}
	return u.root.Chmod(h.Name, fs.FileMode(h.Mode).Perm())
}
