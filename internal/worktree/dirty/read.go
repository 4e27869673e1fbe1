package dirty

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// An Admitter reports whether a new or changed file may enter the commit. content is
// what the commit would hold, before git converts it; for a symlink it is the target.
type Admitter func(name string, content []byte) bool

// Read calls put with each admitted file of the checkout. It returns the entries that need no
// hashing: deletions, submodules and what is taken from the index.
func (c *Changes) Read(ctx context.Context, admit Admitter, put func(name, mode string, content io.Reader) error) (entries []git.Entry, err error) {
	root, err := os.OpenRoot(c.Repo.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	inHead := map[string]bool{}
	for _, p := range c.paths {
		inHead[p.head.OID] = true
	}
	for _, p := range c.paths {
		switch p.mode {
		case "":
			entries = append(entries, git.Entry{Path: p.name, Mode: git.ModeAbsent, OID: c.Head})
			continue
		case git.ModeSubmodule:
			entries = append(entries, p.staged.Entry(p.name))
			continue
		}
		// A file is read once, so that what is admitted is what is stored.
		content, err := c.readFile(ctx, root, p)
		if err != nil {
			return nil, err
		}
		onlyMoved := inHead[fileio.BlobID(content, len(c.Head))] // so its content is committed already
		switch {
		case !onlyMoved && !admit(p.name, content):
		case p.fromIndex:
			entries = append(entries, p.staged.Entry(p.name))
		default:
			if err := put(p.name, p.mode, bytes.NewReader(content)); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}

// readFile returns the content of a file, or the target of a symlink.
func (c *Changes) readFile(ctx context.Context, root *os.Root, p statusPath) ([]byte, error) {
	if p.fromIndex {
		return c.Repo.Blob(ctx, p.staged.OID)
	}
	info, err := fileio.LstatNoSymlinks(root, p.name)
	if err != nil {
		return nil, errCannotRead(p.name, err)
	}
	if info.Size() > maxBytes {
		return nil, errChangedMeanwhile(p.name)
	}
	// The mode on the disk is not p.mode where core.symlinks is off.
	from, done, err := fileio.OpenContent(ctx, root, p.name, git.ModeOf(info) == git.ModeLink, info.Size())
	if err != nil {
		return nil, errCannotRead(p.name, err)
	}
	defer done()
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(from); err != nil {
		return nil, errCannotRead(p.name, err)
	}
	return content.Bytes(), nil
}

func errCannotRead(name string, err error) error {
	if fileio.IsReplaced(err) {
		return errChangedMeanwhile(name)
	}
	return fault.Input("%w", fileio.ReadError(name, err)).Hint("make it readable, or have git ignore it")
}

func errChangedMeanwhile(name string) error {
	return fault.Input("%s changed while the uncommitted files were being read", quote.Name(name)).Hint("try again")
}
