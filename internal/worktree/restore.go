package worktree

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// Comparison is a tree beside the base: what differs, the content on both
// sides, and a way back to the base's versions. Close it after use.
type Comparison struct {
	Differences []Difference
	// BaseLinks maps the base's symbolic links to their targets.
	BaseLinks map[string]string
	// Submodules are the paths of the base's, sorted.
	Submodules []string

	w      *Worktree
	base   *baseline
	tree   string
	deltas map[string]delta

	// One git cat-file runs from the first Read on.
	reader  *exec.Cmd
	asks    io.WriteCloser
	answers *bufio.Reader
}

// Difference is one path at which a tree is not as the base.
type Difference struct {
	Path string
	// Old and New name the two versions for Read, and are "" for one that is absent.
	Old, New string
	// InNewDirectory says that the base has nothing in the directory of Path.
	InNewDirectory bool
}

// Compare sets tree beside the base.
func (w *Worktree) Compare(ctx context.Context, tree string) (*Comparison, error) {
	base, err := w.baseline()
	if err != nil {
		return nil, err
	}
	deltas, err := w.compare(ctx, tree)
	if err != nil {
		return nil, err
	}
	c := &Comparison{BaseLinks: map[string]string{}, w: w, base: base, tree: tree, deltas: map[string]delta{}}
	name := func(v version) string { return strings.TrimSpace(v.mode + " " + v.oid) }
	for _, d := range deltas {
		c.deltas[d.path] = d
		c.Differences = append(c.Differences, Difference{d.path, name(d.from), name(d.to), !base.Dirs[path.Dir(d.path)]})
	}
	for file, o := range base.Files {
		switch o.Mode {
		case git.ModeLink:
			c.BaseLinks[file] = o.Target
		case git.ModeSubmodule:
			c.Submodules = append(c.Submodules, file)
		}
	}
	slices.Sort(c.Submodules)
	return c, nil
}

// maxRead bounds the files that Read holds in memory.
const maxRead = 4 << 20

// Read returns the content of a version, or nil if that is no regular file of up to 4 MiB.
func (c *Comparison) Read(ctx context.Context, version string) ([]byte, error) {
	mode, oid, _ := strings.Cut(version, " ")
	if !git.IsRegular(mode) {
		return nil, nil
	}
	if c.reader == nil {
		if err := c.startReader(ctx); err != nil {
			return nil, err
		}
	}
	if _, err := fmt.Fprintln(c.asks, oid); err != nil {
		return nil, fmt.Errorf("git cat-file: %w", err)
	}
	var size int
	if _, err := fmt.Fscanf(c.answers, "blob %d\n", &size); err != nil {
		return nil, fmt.Errorf("git cat-file on %s: %w", oid, err)
	}
	if size > maxRead {
		_, err := c.answers.Discard(size + 1)
		return nil, err
	}
	content := make([]byte, size+1) // git ends it with a newline
	_, err := io.ReadFull(c.answers, content)
	return content[:size], err
}

// ReadBase is Read for the base's file at a path, which may be absent.
func (c *Comparison) ReadBase(ctx context.Context, name string) ([]byte, error) {
	o := c.base.Files[name]
	return c.Read(ctx, o.Mode+" "+o.OID)
}

func (c *Comparison) startReader(ctx context.Context) (err error) {
	cmd := c.w.private().Command(ctx, "cat-file", "--batch=%(objecttype) %(objectsize)")
	if c.asks, err = cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.reader, c.answers = cmd, bufio.NewReader(answers)
	return nil
}

// Close ends the git that Read has started, if any.
func (c *Comparison) Close() {
	if c.reader != nil {
		c.asks.Close()
		_, _ = io.Copy(io.Discard, c.answers)
		_ = c.reader.Wait() // Read has reported any failure
	}
}

// Restore returns the tree with some of its Differences taken back. A path
// that content has gets that, in place of the base's version.
func (c *Comparison) Restore(ctx context.Context, paths []string, content map[string][]byte) (tree string, err error) {
	tmp, remove, err := c.w.scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	g := c.w.private().WithIndex(filepath.Join(tmp, "index"))
	var entries []git.Entry
	for _, name := range paths {
		d := c.deltas[name]
		entry := d.from.at(name)
		if data, ok := content[name]; ok {
			entry.Mode = d.to.mode
			if entry.OID, err = g.Feed(bytes.NewReader(data)).Text(ctx, "hash-object", "-w", "--no-filters", "--stdin"); err != nil {
				return "", err
			}
		} else if !d.from.present() {
			entry.Mode, entry.OID = git.ModeAbsent, d.to.oid
		}
		entries = append(entries, entry)
	}
	if err := g.Run(ctx, "read-tree", c.tree); err != nil {
		return "", err
	}
	if err := g.SetEntries(ctx, entries); err != nil {
		return "", err
	}
	return g.Text(ctx, "write-tree")
}
