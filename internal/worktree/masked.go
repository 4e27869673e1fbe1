package worktree

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// A GivenFile is what a lane gets of the checkout, beside the base or in place of one of
// its files. It is a masked file or a copy, and no change to it ever leaves the lane.
type GivenFile struct {
	Data []byte
	// Copied says that it is a copy of an ignored file, which no bundle may hold.
	Copied     bool
	Executable bool
}

// GivenFiles has a lane's given files by path.
type GivenFiles map[string]GivenFile

// Given returns the given files as Create wrote them.
func (w *Worktree) Given() (GivenFiles, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, err
	}
	given := GivenFiles{}
	for name, data := range base.Masked {
		mode, copied := base.Copied[name]
		given[name] = GivenFile{Data: data, Copied: copied, Executable: mode == git.ModeExec}
	}
	return given, nil
}

// addGiven adds the given files to the baseline. It skips any whose path is
// blocked by something in the base.
func (b *baseline) addGiven(given GivenFiles) error {
	b.Copied = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !filepath.IsLocal(name) || name == "." || path.Clean(name) != name || slices.ContainsFunc(strings.Split(name, "/"), isDotGit) {
			return fmt.Errorf("masked file %q is not a path in the worktree", name)
		}
		if !b.canHoldFile(name) {
			continue
		}
		file := given[name]
		b.Masked[name] = file.Data
		b.add(name, b.Files[name])
		switch {
		case file.Executable:
			b.Copied[name] = git.ModeExec
		case file.Copied:
			b.Copied[name] = git.ModeFile
		}
	}
	return nil
}

// canHoldFile reports whether a file can be written at name: no directory is
// there, and no symlink, empty submodule or file is above it.
func (b *baseline) canHoldFile(name string) bool {
	for dir := range fileio.Parents(name) {
		if _, taken := b.Files[dir]; taken {
			return false
		}
	}
	return !b.isDir(name) && !b.isOutside(name)
}

// isDir reports whether Create left a directory at name.
func (b *baseline) isDir(name string) bool {
	return b.Dirs[name] || b.Files[name].Mode == git.ModeSubmodule
}

func isDotGit(name string) bool { return strings.EqualFold(name, ".git") }

// minTellingSize is the size from which equal content shows that one file is a copy of another.
const minTellingSize = 16

// possibleOriginals returns the given files that a file at name must not be a
// duplicate of: the masked files with the same base name, and the copies with any name.
func (b *baseline) possibleOriginals(name string) (originals []baselineFile) {
	for given, data := range b.Masked {
		_, copied := b.Copied[given]
		if len(data) > 0 && path.Base(given) == path.Base(name) || copied && len(data) >= minTellingSize {
			originals = append(originals, b.Files[given])
		}
	}
	return originals
}

// isCommitted reports whether a file of the base has the content with that blob id.
func (b *baseline) isCommitted(oid string) bool {
	for _, file := range b.Files {
		if file.OID == oid {
			return true
		}
	}
	return false
}

// touchesPlaceholder reports whether d changes a given file or makes a duplicate of
// one, as happens when the lane renames the file's directory.
func (b *baseline) touchesPlaceholder(d git.Delta) bool {
	if _, masked := b.Masked[d.Path]; masked {
		return true
	}
	isSame := func(original baselineFile) bool { return original.Sum == d.To.OID }
	return d.To.Present() && slices.ContainsFunc(b.possibleOriginals(d.Path), isSame) && !b.isCommitted(d.To.OID)
}

// CopiesIn lists the paths at which tree holds a copied file, edited or not, or a duplicate of one.
func (w *Worktree) CopiesIn(ctx context.Context, tree string) (names []string, err error) {
	base, err := w.loadBaseline()
	if err != nil || len(base.Copied) == 0 {
		return nil, err
	}
	onlyCopies := *base
	onlyCopies.Masked = maps.Clone(base.Masked)
	maps.DeleteFunc(onlyCopies.Masked, func(name string, _ []byte) bool { return base.Copied[name] == "" })
	deltas, err := w.deltasTo(ctx, tree)
	for _, d := range deltas {
		if onlyCopies.touchesPlaceholder(d) {
			names = append(names, d.Path)
		}
	}
	return names, err
}

// withoutPlaceholders returns tree without the changes that touch a masked file.
func (w *Worktree) withoutPlaceholders(ctx context.Context, tree string) (string, error) {
	base, err := w.loadBaseline()
	if err != nil || len(base.Masked) == 0 {
		return tree, err
	}
	deltas, err := w.deltasTo(ctx, tree)
	if err != nil {
		return "", err
	}
	var kept []git.Entry
	for _, d := range deltas {
		switch {
		case base.touchesPlaceholder(d):
			// The path keeps the base's version.
		case d.To.Present():
			kept = append(kept, d.To.Entry(d.Path))
		default:
			kept = append(kept, git.Entry{Path: d.Path, Mode: git.ModeAbsent, OID: w.Base})
		}
	}
	if len(kept) == len(deltas) {
		return tree, nil
	}
	return w.baseWith(ctx, kept)
}

// ReadCopy reads a regular file of the checkout for a lane, and at most limit bytes of
// it. No link can lead it out of the checkout.
func ReadCopy(r *gitrepo.Repo, name string, limit int) (GivenFile, error) {
	checkout, err := os.OpenRoot(r.Root)
	if err != nil {
		return GivenFile{}, err
	}
	defer checkout.Close()
	file, err := fileio.OpenRegular(checkout, name)
	if err != nil {
		return GivenFile{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return GivenFile{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)))
	return GivenFile{Data: data, Copied: true, Executable: git.ModeOf(info) == git.ModeExec}, err
}
