package worktree

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// A Comparison compares a tree with the base. It lists what differs, reads the
// content on both sides, and can revert paths. Close it after use.
type Comparison struct {
	Differences []Difference
	// BaseLinks maps the base's symbolic links to their targets.
	BaseLinks map[string]string
	// Submodules lists the paths of all the base's submodules, nested ones too.
	// EmptySubmodules lists those whose files the lane does not have. Both are sorted.
	Submodules, EmptySubmodules []string

	w      *Worktree
	base   *baseline
	tree   string
	deltas map[string]git.Delta

	// reader is a git cat-file that the first Read starts.
	reader *git.Batch
}

// A Difference is one path at which a tree differs from the base.
type Difference struct {
	Path string
	// Old and New identify the two versions, and can be passed to Read. An absent
	// version is "".
	Old, New string
	// InNewDirectory says that the base has nothing in the directory of Path.
	InNewDirectory bool
}

// Compare compares tree with the base.
func (w *Worktree) Compare(ctx context.Context, tree string) (*Comparison, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, err
	}
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return nil, err
	}
	c := &Comparison{BaseLinks: map[string]string{}, w: w, base: base, tree: tree, deltas: map[string]git.Delta{}}
	versionID := func(v git.Version) string { return strings.TrimSpace(v.Mode + " " + v.OID) }
	for _, d := range deltas {
		c.deltas[d.Path] = d
		c.Differences = append(c.Differences, Difference{
			Path:           d.Path,
			Old:            versionID(d.From),
			New:            versionID(d.To),
			InNewDirectory: !base.Dirs[path.Dir(d.Path)],
		})
	}
	for file, original := range base.Files {
		switch original.Mode {
		case git.ModeLink:
			c.BaseLinks[file] = original.Target
		case git.ModeSubmodule:
			c.EmptySubmodules = append(c.EmptySubmodules, file)
		}
	}
	slices.Sort(c.EmptySubmodules)
	c.Submodules = slices.Concat(base.Submodules.Paths(), c.EmptySubmodules)
	slices.Sort(c.Submodules)
	return c, nil
}

// maxReadSize is the largest file that Read holds in memory.
const maxReadSize = 4 << 20

// Read returns the content of a Difference's Old or New version. It returns nil if
// that is absent, is not a regular file, or is larger than 4 MiB.
func (c *Comparison) Read(ctx context.Context, version string) ([]byte, error) {
	mode, oid, _ := strings.Cut(version, " ")
	if !git.IsRegular(mode) {
		return nil, nil
	}
	if c.reader == nil {
		reader, err := c.w.hostGit().Start(ctx, "cat-file", "--batch=%(objecttype) %(objectsize)")
		if err != nil {
			return nil, err
		}
		c.reader = reader
	}
	if _, err := fmt.Fprintln(c.reader.Stdin, oid); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	var size int
	if _, err := fmt.Fscanf(c.reader.Stdout, "blob %d\n", &size); err != nil {
		return nil, fmt.Errorf("git cat-file on %s: %w", oid, err)
	}
	if size > maxReadSize {
		_, err := c.reader.Stdout.Discard(size + 1)
		return nil, err
	}
	content := make([]byte, size+1) // git ends it with a newline
	_, err := io.ReadFull(c.reader.Stdout, content)
	return content[:size], err
}

// ReadBase is Read for the base's file at a path, which may be absent.
func (c *Comparison) ReadBase(ctx context.Context, name string) ([]byte, error) {
	original := c.base.Files[name]
	return c.Read(ctx, original.Mode+" "+original.OID)
}

// Close ends the git that Read has started, if any.
func (c *Comparison) Close() {
	if c.reader != nil {
		c.reader.Close()
	}
}

// Restore returns a copy of the tree in which the given paths are reverted to the
// base. If content has an entry for one of the paths, the file gets that content
// instead.
func (c *Comparison) Restore(ctx context.Context, paths []string, content map[string][]byte) (tree string, err error) {
	var entries []git.Entry
	for _, name := range paths {
		d := c.deltas[name]
		entry := d.From.Entry(name)
		if data, ok := content[name]; ok {
			entry.Mode = d.To.Mode
			if entry.OID, err = c.w.hostGit().WriteBlob(ctx, data); err != nil {
				return "", err
			}
		} else if !d.From.Present() {
			entry.Mode, entry.OID = git.ModeAbsent, d.To.OID
		}
		entries = append(entries, entry)
	}
	return c.w.treeWith(ctx, c.tree, entries)
}
