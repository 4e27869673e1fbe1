// Package sighting tells from file times alone whether a worktree is still as a scan found
// it. That is good enough for a list of lanes. It is never good enough for a verdict,
// because a lane can write to a file without changing its times.
//
// A scan fills a Sighting with each directory that it lists and each file that its result
// depends on, and calls Save. A later process calls Load, and then Holds.
package sighting

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path"
	"slices"
	"sync/atomic"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// A Sighting is what a scan found, and the stamps of what it looked at. It is stored with gob.
type Sighting struct {
	Result Result
	Dirs   []Dir
	Files  []File
	// Records stands for the host's records that the files were compared with, and
	// Withheld for the files that are kept outside the worktree.
	Records, Withheld fileio.Stamp
}

// A Result is what a scan came to. The zero value means a change that is too large to judge.
type Result struct {
	Tree, Fingerprint string
	// Outgrown is a tree that has far fewer new files than the worktree. The scan stopped at that.
	Outgrown string
}

// A Dir is a directory that was listed. While its stamp holds, it need not be listed again.
type Dir struct {
	Path    string
	Stamp   fileio.Stamp
	Entries [sha256.Size]byte // a digest of their names and types
}

// A File is a file or symlink that the result depends on.
type File struct {
	Path  string
	Stamp fileio.Stamp
	// Unchanged says that it is no part of the lane's change.
	Unchanged bool
}

// NewDir describes a directory that has these entries.
func NewDir(name string, stamp fileio.Stamp, entries []fileio.Entry) Dir {
	var data []byte
	for _, e := range entries {
		if e.Name != ".git" { // which comes and goes with each container
			data = append(append(data, e.Name...), 0, byte(e.Type>>24), byte(e.Type>>16))
		}
	}
	return Dir{Path: name, Stamp: stamp, Entries: sha256.Sum256(data)}
}

// KeepOnlyNames forgets the files, except those with ignore rules. Use it when the result follows
// from the number of files alone.
func (s *Sighting) KeepOnlyNames() {
	s.Files = slices.DeleteFunc(s.Files, func(f File) bool { return path.Base(f.Path) != ".gitignore" })
}

// UnchangedFiles returns the stamps of the files that were no part of the change, by path.
func (s *Sighting) UnchangedFiles() map[string]fileio.Stamp {
	stamps := make(map[string]fileio.Stamp, len(s.Files))
	for _, f := range s.Files {
		if f.Unchanged {
			stamps[f.Path] = f.Stamp
		}
	}
	return stamps
}

var errDiffers = errors.New("the worktree differs from the sighting")

// Holds reports whether the worktree looks as it did. It opens no file. If it has to list
// a directory to find that out, it renews that stamp, and the sighting is worth saving again.
func (s *Sighting) Holds(ctx context.Context, root *os.Root) (holds, renewed bool) {
	stamper := fileio.NewStamper()
	var listed atomic.Bool
	err := fileio.InParallel(ctx, root, len(s.Dirs), func(c *fileio.Cursor, i int) error {
		dir := &s.Dirs[i]
		stat, err := c.Lstat(dir.Path)
		if err != nil || stamper.Of(&stat).Is(dir.Stamp) {
			return err
		}
		if !fileio.TypeOf(stat.Mode).IsDir() {
			return errDiffers
		}
		entries, err := c.ListDir(dir.Path)
		now := NewDir(dir.Path, stamper.Of(&stat), entries)
		if err != nil || now.Entries != dir.Entries {
			return errDiffers
		}
		*dir = now
		listed.Store(true)
		return nil
	})
	if err != nil {
		return false, false
	}
	err = fileio.InParallel(ctx, root, len(s.Files), func(c *fileio.Cursor, i int) error {
		stat, err := c.Lstat(s.Files[i].Path)
		if err != nil || !stamper.Of(&stat).Is(s.Files[i].Stamp) {
			return errDiffers
		}
		return nil
	})
	return err == nil, listed.Load()
}

// Load returns the sighting in a file, or nil if there is none that can be read.
func Load(file string) *Sighting {
	var s Sighting
	if fileio.ReadGob(file, &s) != nil {
		return nil
	}
	return &s
}

// Save replaces a file with the sighting. It reports no failure, since a lost sighting only costs another scan.
func (s *Sighting) Save(file string) { fileio.CacheGob(file, s) }
