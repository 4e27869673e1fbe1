package transfer

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/quote"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// exportSubmodules writes the pinned commit of each submodule without its history. It
// returns entries with those of the submodules added.
func exportSubmodules(ctx context.Context, objects *objstream.Writer, to io.Writer, pins submodule.Pins, entries []git.Entry) ([]git.Entry, error) {
	for _, pin := range pins {
		inside, err := exportTree(ctx, objects, to, pin.Commit)
		if err != nil {
			return nil, err
		}
		entries = append(entries, pin.Prefixed(inside)...)
	}
	return entries, new(exportSize).add(entries...)
}

// exportSubmodulesOf is exportSubmodules for a thin bundle: it takes the submodules of a
// commit, which entries list, from the person's clones.
func exportSubmodulesOf(ctx context.Context, r *gitrepo.Repo, objects *objstream.Writer, to io.Writer, entries []git.Entry, pins submodule.Pins, withLFS bool) error {
	if len(pins) == 0 {
		return nil
	}
	located, err := r.Submodules(ctx, entries)
	if err != nil {
		return err
	}
	for _, pin := range pins {
		i := slices.Index(located.Pins(), pin)
		if i < 0 {
			return errLacksSubmodule(r, pin, located.Missing)
		}
		clone := located.Found[i].Clone
		objects.Git = readerOf(objects.Git.GitDir, clone.CommonDir)
		if withLFS {
			objects.LFSDir = filepath.Join(clone.CommonDir, "lfs")
		}
		if _, err := exportTree(ctx, objects, to, pin.Commit); err != nil {
			return err
		}
	}
	return nil
}

func errLacksSubmodule(r *gitrepo.Repo, pin submodule.Pin, missing []submodule.Missing) error {
	i := slices.IndexFunc(missing, func(m submodule.Missing) bool { return m.Path == pin.Path })
	if i < 0 {
		return errNotPinned(pin)
	}
	return fault.Input("the bundle is thin, and in the checkout at %s its submodule %s %s", r.Root, quote.Name(pin.Path), missing[i].Why).
		Hint("%s; or bundle the lane without --thin", cmp.Or(missing[i].Fix, "clone it there"))
}

func errNotPinned(pin submodule.Pin) error {
	return fault.Input("the base has no submodule %s at %.12s", quote.Name(pin.Path), pin.Commit)
}

// importSubmodules checks that each of pins is a submodule of base whose commit the
// repository has received, and that all their files together are within the export
// limits. It gives each a clone, for a worktree to find as it finds the person's.
func importSubmodules(ctx context.Context, r *gitrepo.Repo, base string, pins submodule.Pins) error {
	if len(pins) == 0 {
		return nil
	}
	g := git.Isolated(r.CommonDir)
	var size exportSize
	pinned := map[submodule.Pin]bool{}
	count := func(entries []git.Entry) error {
		for _, e := range entries {
			if e.Mode == git.ModeSubmodule {
				pinned[submodule.Pin{Path: e.Path, Commit: e.OID}] = true
			}
		}
		return size.add(entries...)
	}
	entries, err := listWithinLimits(ctx, g, base)
	if err != nil {
		return err
	}
	if err := count(entries); err != nil {
		return err
	}
	for _, pin := range pins {
		if !pinned[pin] || !submodule.IsPlainPath(pin.Path) {
			return errNotPinned(pin)
		}
		entries, err := listReceived(ctx, g, objstream.Object{OID: pin.Commit, Kind: "commit"})
		if err != nil {
			return err
		}
		if err := count(pin.Prefixed(entries)); err != nil {
			return err
		}
		if err := addReceivedClone(r, pin); err != nil {
			return err
		}
	}
	return nil
}

// addReceivedClone makes a shallow clone of one submodule that borrows r's objects.
func addReceivedClone(r *gitrepo.Repo, pin submodule.Pin) error {
	gitDir := filepath.Join(r.Root, pin.Path, ".git")
	if err := initGitDir(gitDir, pin.Commit); err != nil {
		return err
	}
	return fileio.WriteFiles(gitDir, map[string][]byte{
		"shallow":                 []byte(pin.Commit + "\n"),
		"objects/info/alternates": []byte(filepath.Join(r.CommonDir, "objects") + "\n"),
	})
}
