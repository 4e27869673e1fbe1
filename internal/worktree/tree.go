package worktree

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A stagingArea holds copies of files for git to read. Git sees no symlink and no
// .gitattributes or .lfsconfig under its real name there, so it converts the files
// by the attributes in the base's index.
type stagingArea struct {
	dir string
	// converted lists the files that git filters. Each is in dir/files, under its
	// own path.
	converted []string
	// verbatim lists the symlinks and git settings files, which are hashed as they
	// are. Each is in dir, named by its position in this list.
	verbatim []git.Entry
}

// treeOfFiles writes a tree that is the base, with the changed files read from
// root and without the deleted ones. It leaves out any path that git refuses to
// record.
func (w *Worktree) treeOfFiles(ctx context.Context, root *os.Root, changed []diskFile, deleted []string) (tree string, err error) {
	if len(changed)+len(deleted) == 0 {
		return w.BaseTree(ctx)
	}
	tmp, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	s := stagingArea{dir: tmp}
	if err := os.Mkdir(s.filesDir(), 0o700); err != nil {
		return "", err
	}
	deleted = slices.Clone(deleted)
	paths := slices.Clone(deleted)
	for _, f := range changed {
		paths = append(paths, f.path)
		if err := s.add(ctx, root, f); fileio.IsReplaced(err) {
			deleted = append(deleted, f.path)
		} else if err != nil {
			return "", fileio.ReadError(f.path, err)
		}
	}

	from, err := w.expandedBase(ctx, paths)
	if err != nil {
		return "", err
	}
	g := w.hostGit().WithWorkTree(s.filesDir()).WithIndex(filepath.Join(tmp, "index"))
	if err := g.Run(ctx, "read-tree", from); err != nil {
		return "", err
	}
	if err := s.addConverted(ctx, g); err != nil {
		return "", err
	}
	if err := s.hashVerbatim(ctx, w.hostGit().WithWorkTree(tmp)); err != nil {
		return "", err
	}
	// Remove each verbatim path before adding it. Otherwise the tree would keep the
	// base's version if git refuses the new one.
	for _, e := range s.verbatim {
		deleted = append(deleted, e.Path)
	}
	var edits []git.Entry
	for _, name := range deleted {
		edits = append(edits, git.Entry{Path: name, Mode: git.ModeAbsent, OID: w.Base})
	}
	if err := g.SetEntries(ctx, append(edits, s.verbatim...)); err != nil {
		return "", err
	}
	if tree, err = w.writeTree(ctx, g); err != nil || from == w.Base {
		return tree, err
	}
	return w.collapseUnedited(ctx, from, tree)
}

func (s *stagingArea) filesDir() string { return filepath.Join(s.dir, "files") }

// add copies f into the staging area.
func (s *stagingArea) add(ctx context.Context, root *os.Root, f diskFile) error {
	content, done, err := f.open(ctx, root)
	if err != nil {
		return err
	}
	defer done()
	return s.put(f.path, f.mode, content)
}

// put writes a file's content, or a symlink's target, into the staging area.
func (s *stagingArea) put(path, mode string, content io.Reader) error {
	if mode == git.ModeLink || isGitSettingsFile(path) {
		name := filepath.Join(s.dir, strconv.Itoa(len(s.verbatim)))
		s.verbatim = append(s.verbatim, git.Entry{Path: path, Mode: mode})
		return fileio.CreateFrom(name, 0o600, content)
	}
	name, perm := filepath.Join(s.filesDir(), path), os.FileMode(0o600)
	if mode == git.ModeExec {
		perm = 0o700
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	s.converted = append(s.converted, path)
	return fileio.CreateFrom(name, perm, content)
}

// addConverted adds the converted files to g's index.
func (s *stagingArea) addConverted(ctx context.Context, g git.Client) error {
	if len(s.converted) == 0 {
		return nil
	}
	return g.WithStdinRecords(s.converted).Run(ctx, "update-index", "--add", "--replace", "-z", "--stdin")
}

// hashVerbatim stores the verbatim files as blobs, and fills in their ids.
func (s *stagingArea) hashVerbatim(ctx context.Context, g git.Client) error {
	if len(s.verbatim) == 0 {
		return nil
	}
	var names strings.Builder
	for i := range s.verbatim {
		names.WriteString(strconv.Itoa(i) + "\n")
	}
	oids, err := g.WithStdin(strings.NewReader(names.String())).Text(ctx, "hash-object", "-w", "--no-filters", "--stdin-paths")
	for i, oid := range git.Lines(oids) {
		s.verbatim[i].OID = oid
	}
	return err
}

// treeWith applies entries to from, a commit or a tree, and returns the new tree.
// An entry with git.ModeAbsent deletes its path.
func (w *Worktree) treeWith(ctx context.Context, from string, entries []git.Entry) (string, error) {
	tmp, remove, err := w.tempDir()
	if err != nil {
		return "", err
	}
	defer remove()
	g := w.hostGit().WithWorkTree(tmp).WithIndex(filepath.Join(tmp, "index"))
	if err := g.Run(ctx, "read-tree", from); err != nil {
		return "", err
	}
	if err := g.SetEntries(ctx, entries); err != nil {
		return "", err
	}
	return w.writeTree(ctx, g)
}

// writeTree writes g's index as a tree. In a partial clone that may have files which were never fetched.
func (w *Worktree) writeTree(ctx context.Context, g git.Client) (string, error) {
	if w.Repo.IsPartialClone() {
		return g.Text(ctx, "write-tree", "--missing-ok")
	}
	return g.Text(ctx, "write-tree")
}
