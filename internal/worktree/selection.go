package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A Selection is some of the files that Export would write for a tree.
type Selection struct {
	w    *Worktree
	base *baseline
	// files has the baseline's entry for a file that the tree does not change. For any
	// other, Sum is the id of its blob.
	files map[string]baselineFile
	// linked has the paths that Reading has reached by links.
	linked map[string]bool
	// written has the state in which Write left each file.
	written map[string]fileState
}

// Select returns the files of tree, which may be Base, whose paths match. The given files count as part of every tree.
func (w *Worktree) Select(ctx context.Context, tree string, match func(name string) bool) (*Selection, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, err
	}
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return nil, err
	}
	s := &Selection{w: w, base: base, files: map[string]baselineFile{}}
	for name, file := range base.Files {
		if file.Mode != git.ModeSubmodule && match(name) {
			s.files[name] = file
		}
	}
	for _, d := range deltas {
		delete(s.files, d.Path)
		if d.To.Present() && d.To.Mode != git.ModeSubmodule && match(d.Path) {
			s.files[d.Path] = baselineFile{Mode: d.To.Mode, OID: d.To.OID, Sum: d.To.OID}
		}
	}
	return s, nil
}

// Len returns the number of files.
func (s *Selection) Len() int { return len(s.files) }

// Read returns the content that git has for each of the files, by path. It leaves out the given files that git lacks.
func (s *Selection) Read(ctx context.Context) (map[string][]byte, error) {
	contents := map[string][]byte{}
	for name, file := range s.files {
		if !file.tracked() {
			continue
		}
		content, err := s.w.hostGit().Blob(ctx, file.OID)
		if err != nil {
			return nil, err
		}
		contents[name] = content
	}
	return contents, nil
}

// Digest identifies the paths, modes and contents of the files.
func (s *Selection) Digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		fmt.Fprintf(sum, "%q %s %s %s\n", name, s.files[name].Mode, s.base.Copied[name], s.files[name].Sum)
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// Write makes dir, and writes the files into it.
func (s *Selection) Write(ctx context.Context, dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var entries []git.Entry
	for name, file := range s.files {
		if _, given := s.base.Masked[name]; !given || file != s.base.Files[name] {
			entries = append(entries, git.Entry{Path: name, Mode: file.Mode, OID: file.OID})
		} else if err := s.base.writeMasked(root, name); err != nil {
			return err
		}
	}
	if err := s.w.checkOutEntries(ctx, s.base, entries, root); err != nil {
		return err
	}
	s.written = map[string]fileState{}
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for name := range s.files {
		s.written[name] = stateAt(ctx, c, name)
	}
	return context.Cause(ctx)
}

// Remove takes the files out of the directory that Write filled, with the directories that
// this leaves empty. It returns the paths of those that a container has edited or deleted since.
func (s *Selection) Remove(ctx context.Context, dir string) (edited []string, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, name := range slices.Sorted(maps.Keys(s.written)) {
		if stateAt(ctx, c, name).Sum != s.written[name].Sum {
			edited = append(edited, name)
		}
		if _, err := fileio.LstatNoSymlinks(root, name); fileio.IsMissing(err) {
			continue
		}
		if err := root.RemoveAll(name); err != nil {
			return nil, fileio.ReadError(name, err)
		}
		fileio.PruneParents(root, name)
	}
	return edited, context.Cause(ctx)
}

// stateAt returns the state of a file or symlink, or the zero value if there is none that can be read.
func stateAt(ctx context.Context, c *fileio.Cursor, name string) fileState {
	info, err := fileio.LstatNoSymlinks(c.Root, name)
	if err != nil || git.ModeOf(info) == "" {
		return fileState{}
	}
	state, _ := stateByContent(ctx, c, newScannedFile(name, info))
	return state
}
