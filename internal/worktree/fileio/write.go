package fileio

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/dirtree"
)

// PruneParents removes the directories above name that are empty, as git does.
func PruneParents(root *os.Root, name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err != nil || !info.IsDir() {
			return
		}
		if err := root.Remove(dir); err != nil {
			return // it is not empty
		}
	}
}

// WriteFiles writes files, by relative path, into a directory that no lane has
// written to.
func WriteFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, data := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// ReplaceFile writes name atomically, and flushes its content to disk.
func ReplaceFile(name string, data []byte) error {
	return renameio.WriteFile(name, data, 0o600, renameio.WithTempDir(filepath.Dir(name)))
}

// ReplaceUnflushed is ReplaceFile without the wait for the disk, for one writer at
// a time. A power cut can leave the file empty, so its readers must cope with that.
func ReplaceUnflushed(name string, data []byte) error {
	if err := os.WriteFile(name+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

// CreateFrom writes a file that must not exist yet.
func CreateFrom(name string, perm fs.FileMode, content io.Reader) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

// CopyFile copies a file to a path that must not exist yet. It keeps the
// modification time, because git uses an index's time to decide which entries it
// can trust.
func CopyFile(from, to string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := CreateFrom(to, info.Mode().Perm(), f); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// LinkFile replaces to with a hard link to from, or with a copy if it cannot be
// linked.
func LinkFile(from, to string) error {
	_ = os.Remove(to)
	if os.Link(from, to) == nil {
		return nil
	}
	return CopyFile(from, to)
}

// Flush syncs the named files and directories to disk, so that they survive a
// power cut. It skips names that are missing or are symlinks. With many names it
// flushes the whole file system, which is quicker.
func Flush(root *os.Root, names []string) error {
	const many = 64
	if len(names) > many {
		return dirtree.Flush(root.Name())
	}
	for _, name := range names {
		if info, err := LstatNoSymlinks(root, name); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		f, err := root.Open(name)
		if err != nil {
			return err
		}
		err = f.Sync()
		f.Close()
		// Some file systems cannot flush a directory.
		if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	return nil
}
