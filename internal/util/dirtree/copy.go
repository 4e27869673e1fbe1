// Package dirtree copies, re-owns and removes directory trees without
// following the links in them.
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

// Copy copies the directories, regular files and links of a tree that nothing
// is writing to. It keeps permissions, except that the owner gets at least read.
func Copy(from, to string) error {
	return replicate(from, to, func(from, to string, perm fs.FileMode) error { return copyFile(from, to, perm|0o400) })
}

// Mirror is Copy for a tree that is only going to be read, by another account.
// Files become hard links where their permissions and the file system allow.
func Mirror(from, to string) error {
	return replicate(from, to, func(from, to string, perm fs.FileMode) error {
		public := perm | 0o444 | perm&0o100>>6
		if perm == public && os.Link(from, to) == nil {
			return nil
		}
		return copyFile(from, to, public)
	})
}

func replicate(from, to string, file func(from, to string, perm fs.FileMode) error) error {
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
		case 0:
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
	return errors.Join(err, copies.Wait())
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
