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
	"strings"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

const baselineRecord = "baseline"

// A baseline is the host's record of the worktree as Create left it. It is stored
// with gob, so its field names and those of baselineFile must not change.
type baseline struct {
	Files      map[string]baselineFile
	Dirs       map[string]bool
	Masked     map[string][]byte // the content of the given files
	Copied     map[string]string // the modes of those that are copies
	Ignores    map[string][]byte // the base's .gitignore files
	Attributes map[string][]byte // the base's .gitattributes files
	Excludes   []byte            // the person's own ignore rules, when the lane was added
	// LaneRules says that the lane's .gitignore files can un-ignore a path. It is
	// false in a baseline that was stored without a record of setup's files, since
	// those would then count as part of the change.
	LaneRules bool
	// Adopted holds the paths that a rebased change or a tree of BringTo's adds, and the
	// directories above them. They were in the change under other ignore rules, so
	// none applies to them here.
	Adopted map[string]bool
	// Outside lists the base's files that are outside a sparse checkout's cone, sorted.
	// They are not in Files.
	Outside []string
	// Submodules lists those that the lane has. Files holds their files in their place,
	// so a submodule that is in Files is an empty one.
	Submodules submodule.Pins
}

// A baselineFile is a file, symlink or submodule as Create wrote it.
type baselineFile struct {
	Mode, OID string // in the base; empty for an untracked masked file
	Target    string // of a symlink
	// Size and Sum describe the bytes on disk. Those can differ from the blob
	// because of line endings, LFS or masking. Sum is computed like a blob id.
	Size int64
	Sum  string
}

func (file baselineFile) tracked() bool { return file.OID != "" }

// SizeIfNew returns more than the bytes of disk that Create took. isNew is false once an agent has had the worktree.
func (w *Worktree) SizeIfNew() (most int64, isNew bool) {
	if fileio.Exists(w.hostPath(usedRecord)) {
		return 0, false
	}
	base, err := w.loadBaseline()
	if err != nil {
		return 0, false
	}
	const perEntry, forRecords = 16 << 10, 16 << 20
	files, bytes := base.size()
	return bytes + perEntry*int64(files+len(base.Dirs)) + forRecords, true
}

// firstCheckout fills the worktree, and returns the baseline that describes it.
func (w *Worktree) firstCheckout(ctx context.Context, index string, entries []git.Entry, submodules submodule.Located, given GivenFiles) (*baseline, error) {
	outside, err := w.listOutside(ctx, entries)
	if err != nil {
		return nil, err
	}
	base := &baseline{
		Files: make(map[string]baselineFile, len(entries)), Dirs: map[string]bool{".": true},
		Masked: map[string][]byte{}, Ignores: map[string][]byte{}, Attributes: map[string][]byte{},
		LaneRules: true, Outside: outside,
	}
	base.addSubmodules(submodules.Pins())
	names := slices.Collect(maps.Keys(given))
	for _, e := range submodules.Expand(entries) {
		names = append(names, e.Path)
		base.add(e.Path, baselineFile{Mode: e.Mode, OID: e.OID, Size: e.Size, Sum: e.OID})
	}
	if err := base.addGiven(given); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(w.Path())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := w.checkOutBase(ctx, base, root, filepath.Dir(index)); err != nil {
		return nil, err
	}
	return base, base.recordDiskStates(ctx, root, names, len(w.Base))
}

func (b *baseline) add(name string, file baselineFile) {
	b.Files[name] = file
	for dir := path.Dir(name); !b.Dirs[dir]; dir = path.Dir(dir) {
		b.Dirs[dir] = true
	}
}

// recordDiskStates calls recordDiskState for those of the named files that need it. Nearly
// all are on disk as they are in git, which their size shows. It is quickest with sorted names.
func (b *baseline) recordDiskStates(ctx context.Context, root *os.Root, names []string, idLength int) error {
	needed := make([]bool, len(names))
	err := fileio.InParallel(ctx, root, len(names), func(c *fileio.Cursor, i int) error {
		file, known := b.Files[names[i]]
		if !known {
			return nil
		}
		stat, err := c.Lstat(names[i])
		_, masked := b.Masked[names[i]]
		hasRules := strings.HasPrefix(path.Base(names[i]), ".git")
		needed[i] = masked || hasRules || stat.Size != file.Size || stat.Mode&unix.S_IFMT != unix.S_IFREG
		return err
	})
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for i := 0; i < len(names) && err == nil; i++ {
		if needed[i] {
			err = b.recordDiskState(ctx, c, names[i], idLength)
		}
	}
	return err
}

// recordDiskState completes a file's entry from a fresh checkout: its size and
// hash on disk, a symlink's target, and the content of an ignore or attributes
// file.
func (b *baseline) recordDiskState(ctx context.Context, c *fileio.Cursor, name string, idLength int) error {
	file, root := b.Files[name], c.Root
	stat, err := c.Lstat(name)
	if err != nil {
		return err
	}
	kind := stat.Mode & unix.S_IFMT
	_, masked := b.Masked[name]
	switch {
	case kind == unix.S_IFDIR:
		return nil
	case kind == unix.S_IFLNK:
		file.Target, err = root.Readlink(name)
	case masked || stat.Size != file.Size:
		file.Size = stat.Size
		file.Sum, err = c.BlobID(ctx, name, file.Size, idLength)
	}
	b.Files[name] = file
	if err != nil || !file.tracked() || kind != unix.S_IFREG {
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

// isUnchanged reports whether a file or symlink is as Create left it. It reads the
// content every time, because a lane can write to a file without changing any
// timestamp.
func (b *baseline) isUnchanged(ctx context.Context, root *os.Root, f diskFile) (bool, error) {
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	return b.isUnchangedAt(ctx, c, f)
}

// isUnchangedAt is isUnchanged for a caller that checks many files with one
// cursor.
func (b *baseline) isUnchangedAt(ctx context.Context, c *fileio.Cursor, f diskFile) (bool, error) {
	file, known := b.Files[f.path]
	sameMode := f.mode == file.Mode
	if _, masked := b.Masked[f.path]; masked {
		sameMode = git.IsRegular(f.mode)
	}
	switch {
	case !known || !sameMode:
		return false, nil
	case f.mode == git.ModeLink:
		target, err := c.Root.Readlink(f.path)
		return target == file.Target, err
	case f.size != file.Size:
		return false, nil
	}
	got, err := c.BlobID(ctx, f.path, f.size, len(file.Sum))
	return got == file.Sum, err
}

// saveBaseline does not wait for the disk, which would slow every new lane. Repair
// makes the baseline again if a power cut empties it.
func (w *Worktree) saveBaseline(base *baseline) error {
	data, err := fileio.EncodeGob(base)
	if err != nil {
		return err
	}
	decodedBaselines.put(data, base)
	return fileio.ReplaceUnflushed(w.hostPath(baselineRecord), data)
}

// ErrDamaged means that the baseline cannot be decoded. Without it the worktree
// can be neither judged nor checked for hazards, only removed.
var ErrDamaged = errors.New("the lane's record of its base is damaged, as a power cut can leave it")

// loadBaseline returns a baseline that others share. Do not change it.
func (w *Worktree) loadBaseline() (*baseline, error) {
	if cached := decodedBaselines.get(w.hostPath(baselineRecord)); cached != nil {
		return cached, nil
	}
	var base baseline
	data, err := os.ReadFile(w.hostPath(baselineRecord))
	if err != nil {
		return nil, fmt.Errorf("read the lane's record of its base: %w", err)
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&base); err != nil {
		return nil, fault.Host("%w (%w)", ErrDamaged, err).
			Hint("take what you need from %s, then: laneward rm --force %s", w.Path(), filepath.Base(w.Dir))
	}
	decodedBaselines.put(data, &base)
	return &base, nil
}
