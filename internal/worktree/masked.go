package worktree

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Masked returns the masked files as Create wrote them.
func (w *Worktree) Masked() (map[string][]byte, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, err
	}
	return base.Masked, nil
}

// addMasked adds the masked files to the baseline. It skips any whose path is
// blocked by something in the base.
func (b *baseline) addMasked(masked map[string][]byte) error {
	for _, name := range slices.Sorted(maps.Keys(masked)) {
		if !filepath.IsLocal(name) || name == "." || path.Clean(name) != name || slices.ContainsFunc(strings.Split(name, "/"), isDotGit) {
			return fmt.Errorf("masked file %q is not a path in the worktree", name)
		}
		if b.canHoldFile(name) {
			b.Masked[name] = masked[name]
			b.add(name, b.Files[name])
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
	return !b.isDir(name)
}

// isDir reports whether Create left a directory at name.
func (b *baseline) isDir(name string) bool {
	return b.Dirs[name] || b.Files[name].Mode == git.ModeSubmodule
}

func isDotGit(name string) bool { return strings.EqualFold(name, ".git") }

// placeholdersNamedLike returns the non-empty masked files that have the same base
// name as name.
func (b *baseline) placeholdersNamedLike(name string) (like []baselineFile) {
	for masked, data := range b.Masked {
		if len(data) > 0 && path.Base(masked) == path.Base(name) {
			like = append(like, b.Files[masked])
		}
	}
	return like
}

// touchesPlaceholder reports whether d changes a masked file or adds a copy of
// one, as happens when the lane renames the file's directory.
func (b *baseline) touchesPlaceholder(d delta) bool {
	if _, masked := b.Masked[d.path]; masked {
		return true
	}
	return !d.from.present() && slices.ContainsFunc(b.placeholdersNamedLike(d.path), func(o baselineFile) bool { return o.Sum == d.to.oid })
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
		case d.to.present():
			kept = append(kept, d.to.entry(d.path))
		default:
			kept = append(kept, git.Entry{Path: d.path, Mode: git.ModeAbsent, OID: w.Base})
		}
	}
	if len(kept) == len(deltas) {
		return tree, nil
	}
	return w.baseWith(ctx, kept)
}
