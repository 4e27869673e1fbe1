package worktree

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// withheldRecord lists the paths that withhold has marked.
const withheldRecord = "withheld"

// guardCommits keeps the exposure out of the commits that the person makes in
// the worktree. It returns what they should be told. A failure is one of those
// things, so that a locked index does not strand the lane.
func (w *Worktree) guardCommits(ctx context.Context, root *os.Root, base *baseline) (notes []Hazard) {
	admin := w.admin()
	if admin == "" {
		return nil
	}
	found, findErr := w.exposure(ctx, root, base)
	err := w.withhold(ctx, admin, base, slices.Concat(found.unwanted, found.clashing))
	if err == nil {
		err = findErr
	}
	if err != nil {
		why := fmt.Sprintf("is not safe to commit in, since a placeholder might be committed (%v); use laneward apply", err)
		return []Hazard{{Path: w.Path(), Why: why}}
	}
	if len(found.clashing) > 0 {
		slices.Sort(found.clashing)
		why := "would overwrite what your checkout has there and ignores, so a commit in the worktree leaves it out"
		notes = append(notes, Hazard{Path: quote.List(found.clashing), Why: why})
	}
	return notes
}

// guardPlaceholders is guardCommits for a fresh checkout, which has nothing else to guard.
func (w *Worktree) guardPlaceholders(ctx context.Context, admin string, base *baseline) error {
	root, err := w.open()
	if err != nil {
		return err
	}
	defer root.Close()
	ignore := w.laneIgnorer(ctx, root, base)
	defer ignore.close()
	return w.withhold(ctx, admin, base, exposedPlaceholders(base, ignore))
}

// withhold marks names in the index that the person's git uses in the
// worktree, and unmarks those that an earlier call marked and this one does not.
//
// No ignore rule would do, since the lane's .gitignore outranks them all. But
// git adds no path that is marked skip-worktree, and leaves out of a commit an
// entry that is only an intent to add. An untracked path gets both marks.
// This does not outlast a `git reset`, which drops such entries.
func (w *Worktree) withhold(ctx context.Context, admin string, base *baseline, names []string) error {
	var earlier []string
	w.loadRecord(withheldRecord, &earlier)
	if len(names)+len(earlier) == 0 {
		return nil
	}
	wanted, marked := setOf(names), setOf(slices.Concat(names, earlier))
	// On record first, so that a call that is cut short leaves no mark behind for good.
	if err := w.storeRecord(withheldRecord, slices.Collect(maps.Keys(marked))); err != nil {
		return err
	}

	// Git gets empty stand-ins in place of the worktree.
	standIns, remove, err := w.scratch()
	if err != nil {
		return err
	}
	defer remove()
	// Git trusts the size and time of a file that is older than the index. It
	// cannot check the others against stand-ins, so the index keeps its time.
	indexFile := filepath.Join(admin, "index")
	if info, err := os.Stat(indexFile); err == nil {
		defer func() { _ = os.Chtimes(indexFile, time.Time{}, info.ModTime()) }()
	}
	g := git.Client{GitDir: admin, WorkTree: standIns}.With("core.sparseCheckout", "false")
	index, err := indexEntries(ctx, g)
	if err != nil {
		return err
	}
	var skip, unskip, drop []string
	intents := map[string][]byte{}
	for name := range marked {
		entry, indexed := index[name]
		switch tracked := base.Files[name].tracked(); {
		case wanted[name] && !indexed && !tracked:
			intents[name] = nil
		case !indexed, !tracked && entry.oid != git.EmptyBlob(len(w.Base)):
			// The person has staged or committed a version of their own.
		case wanted[name]:
			skip = append(skip, name)
		case tracked:
			unskip = append(unskip, name)
		case entry.skipped:
			drop = append(drop, name)
		}
	}
	if err := updateIndex(ctx, g, "--force-remove", drop); err != nil {
		return err
	}
	if err := updateIndex(ctx, g, "--no-skip-worktree", unskip); err != nil {
		return err
	}
	if err := updateIndex(ctx, g, "--skip-worktree", skip); err != nil {
		return err
	}
	if err := addIntents(ctx, g, intents); err != nil {
		return err
	}
	if len(marked) == len(wanted) {
		return nil
	}
	return w.storeRecord(withheldRecord, names)
}

// addIntents gives each of the empty files both marks. A name that git refuses
// needs none, and does not keep the others from getting theirs.
func addIntents(ctx context.Context, g git.Client, files map[string][]byte) error {
	if len(files) == 0 {
		return nil
	}
	if err := fileio.WriteFiles(g.WorkTree, files); err != nil {
		return err
	}
	addErr := g.Run(ctx, "add", "--intent-to-add", "--force", "--ignore-removal", "--ignore-errors", ".")
	index, err := indexEntries(ctx, g)
	if err != nil {
		return err
	}
	var added []string
	for name := range files {
		if _, ok := index[name]; ok {
			added = append(added, name)
		}
	}
	if err := updateIndex(ctx, g, "--skip-worktree", added); err != nil {
		return err
	}
	return addErr
}

type indexEntry struct {
	oid     string
	skipped bool
}

// indexEntries returns the index by path, without the paths that are in conflict.
func indexEntries(ctx context.Context, g git.Client) (map[string]indexEntry, error) {
	records, err := g.List(ctx, "ls-files", "-z", "-t", "--stage")
	index := make(map[string]indexEntry, len(records))
	for _, record := range records {
		meta, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(meta) // tag, mode, id, stage
		if fields[3] == "0" {
			index[name] = indexEntry{oid: fields[2], skipped: fields[0] == "S"}
		}
	}
	return index, err
}

func updateIndex(ctx context.Context, g git.Client, option string, names []string) error {
	if len(names) == 0 {
		return nil
	}
	return g.FeedList(names).Run(ctx, "update-index", option, "-z", "--stdin")
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
