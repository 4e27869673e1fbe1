package worktree

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

const baselineRecord = "baseline"

// baseline is the host's record of the worktree as Create left it.
type baseline struct {
	Files      map[string]baselineFile
	Dirs       map[string]bool
	Masked     map[string][]byte
	Ignores    map[string][]byte // the base's .gitignore files
	Attributes map[string][]byte // the base's .gitattributes files
	Excludes   []byte            // the person's own ignore rules, when the lane was added
	// LaneRules says that the lane's .gitignore files can un-ignore a path. It is
	// false for a lane of a release that kept no record of what setup made.
	LaneRules bool
	// Adopted holds the paths of a bundle's change and the directories above
	// them. They were judged, whatever ignores them here.
	Adopted map[string]bool
}

// original is a file, symlink or submodule as it was written.
type baselineFile struct {
	Mode, OID string // in the base; empty for an untracked placeholder
	Target    string // of a symlink
	// Size and Sum describe the bytes on disk, which line endings, LFS or
	// masking can make differ from the blob. Sum has the form of a blob id.
	Size int64
	Sum  string
}

func (o baselineFile) tracked() bool { return o.OID != "" }

// firstCheckout fills the worktree and records what it then holds.
func (w *Worktree) firstCheckout(ctx context.Context, index string, entries []git.Entry, masked map[string][]byte) (*baseline, error) {
	base := &baseline{
		Files: make(map[string]baselineFile, len(entries)), Dirs: map[string]bool{".": true},
		Masked: map[string][]byte{}, Ignores: map[string][]byte{}, Attributes: map[string][]byte{},
		LaneRules: true,
	}
	for _, e := range entries {
		base.add(e.Path, baselineFile{Mode: e.Mode, OID: e.OID, Size: e.Size, Sum: e.OID})
	}
	if err := base.addMasked(masked); err != nil {
		return nil, err
	}
	if err := w.checkOutBase(ctx, base, w.Path(), index); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(w.Path())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, name := range slices.Sorted(maps.Keys(base.Files)) {
		if err := base.recordDiskState(ctx, c, name, len(w.Base)); err != nil {
			return nil, err
		}
	}
	return base, nil
}

func (b *baseline) add(name string, o baselineFile) {
	b.Files[name] = o
	for dir := range fileio.Parents(name) {
		b.Dirs[dir] = true
	}
}

// measure completes a file's record from a fresh checkout.
func (b *baseline) recordDiskState(ctx context.Context, c *fileio.Cursor, name string, sumLen int) error {
	o, root := b.Files[name], c.Root
	stat, err := c.Lstat(name)
	if err != nil {
		return err
	}
	kind := stat.Mode & unix.S_IFMT
	switch _, masked := b.Masked[name]; {
	case kind == unix.S_IFDIR:
		return nil
	case kind == unix.S_IFLNK:
		o.Target, err = root.Readlink(name)
	case masked || stat.Size != o.Size:
		o.Size = stat.Size
		o.Sum, err = c.BlobID(ctx, name, o.Size, sumLen)
	}
	b.Files[name] = o
	if err != nil || !o.tracked() || kind != unix.S_IFREG {
		return err
	}
	switch path.Base(name) {
	case ".gitignore":
		b.Ignores[name], err = root.ReadFile(name)
	case ".gitattributes":
		b.Attributes[name], err = root.ReadFile(name)
	}
	return err
}

// untouched reports whether a file or symlink is as Create left it. It reads
// the content every time: a lane can write without moving any timestamp.
func (b *baseline) isUnchanged(ctx context.Context, root *os.Root, f diskFile) (bool, error) {
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	return b.isUnchangedAt(ctx, c, f)
}

func (b *baseline) isUnchangedAt(ctx context.Context, c *fileio.Cursor, f diskFile) (bool, error) {
	o, known := b.Files[f.path]
	sameMode := f.mode == o.Mode
	if _, masked := b.Masked[f.path]; masked {
		sameMode = git.IsRegular(f.mode)
	}
	switch {
	case !known || !sameMode:
		return false, nil
	case f.mode == git.ModeLink:
		target, err := c.Root.Readlink(f.path)
		return target == o.Target, err
	case f.size != o.Size:
		return false, nil
	}
	got, err := c.BlobID(ctx, f.path, f.size, len(o.Sum))
	return got == o.Sum, err
}

func (w *Worktree) saveBaseline(base *baseline) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(base); err != nil {
		return err
	}
	return fileio.ReplaceFile(w.hostPath(baselineRecord), data.Bytes())
}

// ErrDamaged says that a worktree can no longer be judged or swept, only removed.
var ErrDamaged = errors.New("the lane's record of its base is damaged, as a power cut can leave it")

func (w *Worktree) loadBaseline() (*baseline, error) {
	var base baseline
	data, err := os.ReadFile(w.hostPath(baselineRecord))
	if err != nil {
		return nil, fmt.Errorf("read the lane's record of its base: %w", err)
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&base); err != nil {
		return nil, fault.Host("%w (%w)", ErrDamaged, err).
			Hint("take what you need from %s, then: laneward rm --force %s", w.Path(), filepath.Base(w.Dir))
	}
	return &base, nil
}
