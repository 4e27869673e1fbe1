// Package dirtree works on whole directory trees without following the symbolic links
// in them. Call Copy, Chown or RemoveAll, or Walk for any other change.
package dirtree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Copy copies the directories, regular files and symbolic links of a tree, which
// nothing may be writing to. Files keep their permissions, except that the owner can
// always read them.
func Copy(from, to string) error {
	return copyTree(from, to, func(from, to string, perm fs.FileMode) error { return copyFile(from, to, perm|0o400) })
}

// Mirror is Copy for a tree that another account will only read. Every file becomes
// readable to all. One that already is becomes a hard link, if the file system allows.
func Mirror(from, to string) error {
	return copyTree(from, to, func(from, to string, perm fs.FileMode) error {
		public := perm | 0o444
		if perm&0o100 != 0 { // others may run what the owner may
			public |= 0o001
		}
		if perm == public && os.Link(from, to) == nil {
			return nil
		}
		return copyFile(from, to, public)
	})
}

// copyTree recreates directories and links, and calls file concurrently for the
// regular files.
func copyTree(from, to string, file func(from, to string, perm fs.FileMode) error) error {
	var copies errgroup.Group
	copies.SetLimit(2 * runtime.GOMAXPROCS(0))
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + path[len(from):]
		switch entry.Type() {
		case fs.ModeDir:
			return os.Mkdir(target, 0o755)
		case fs.ModeSymlink:
			link, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		case 0: // a regular file
			copies.Go(func() error {
				info, err := entry.Info()
				if err != nil {
					return err
				}
				return file(path, target, info.Mode().Perm())
			})
		}
		return nil
	})
	copyErr := copies.Wait() // also after a failed walk, so that no copy is left running
	return errors.Join(err, copyErr)
}

func copyFile(from, to string, perm fs.FileMode) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
