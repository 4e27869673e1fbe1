package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/worktree/git"
)

// skippedRecord lists the paths that markSkipWorktree has marked.
const skippedRecord = "skipped"

// markSkipWorktree marks files as skip-worktree in the index that the person's git
// uses in the worktree, so that `git add` ignores changes to them. It unmarks the
// files that an earlier call marked and that are not in names.
func (w *Worktree) markSkipWorktree(ctx context.Context, names []string) error {
	var earlier []string
	w.loadRecord(skippedRecord, &earlier)
	if len(names)+len(earlier) == 0 {
		return nil
	}
	admin := w.adminDir()
	if admin == "" {
		return nil
	}
	// Record the names before marking them, so that a later call can clear the marks
	// of an interrupted one.
	if err := w.storeRecord(skippedRecord, slices.Concat(names, earlier)); err != nil {
		return err
	}

	// Git must not read the worktree, so it gets an empty directory instead.
	empty, remove, err := w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	// Preserve the index's modification time. Git trusts the size and time of a file
	// that is older than the index, and rechecks the others by content. It cannot do
	// that here without the worktree, so a newer index would hide their edits.
	indexFile := filepath.Join(admin, "index")
	if info, err := os.Stat(indexFile); err == nil {
		defer func() { _ = os.Chtimes(indexFile, time.Time{}, info.ModTime()) }()
	}
	g := git.Client{GitDir: admin, WorkTree: empty}.WithConfig("core.sparseCheckout", "false")
	indexed := w.indexedPaths(ctx)
	mark := func(option string, paths []string) error {
		paths = slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !indexed[name] })
		return g.WithStdinRecords(paths).Run(ctx, "update-index", option, "-z", "--stdin")
	}
	if err := mark("--skip-worktree", names); err != nil {
		return err
	}
	wanted := lists.Set(names)
	stale := slices.DeleteFunc(earlier, func(name string) bool { return wanted[name] })
	if err := mark("--no-skip-worktree", stale); err != nil {
		return err
	}
	return w.storeRecord(skippedRecord, names)
}

// indexedPaths returns the paths that the person's git tracks in the worktree, or
// none if its index cannot be read.
func (w *Worktree) indexedPaths(ctx context.Context) map[string]bool {
	admin := w.adminDir()
	if admin == "" {
		return nil
	}
	names, _ := git.Client{GitDir: admin}.List(ctx, "ls-files", "-z")
	return lists.Set(names)
}
