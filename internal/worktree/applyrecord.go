package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// An applyRecord says that an Apply succeeded. It is needed because a file's content
// cannot tell a change that was applied and then reformatted from one that was never applied.
type applyRecord struct {
	file string
	tree string
	at   int64 // in nanoseconds since 1970
	// tips are the person's commits at the time of the apply.
	tips []string
	// elsewhere says that the change went into another checkout than the lane's own.
	elsewhere bool
	// undone has the paths at which the checkout was later seen without the change. An edit
	// to the same lines after that, as by another lane, is not an edit of this change.
	undone map[string]bool
}

const (
	elsewhereWord = "elsewhere" // follows the tips in a record's file
	undoneSuffix  = ".undone"   // ends the name of the file with a record's undone paths
)

// appliesDir returns the directory that has a file, named BASE-TREE, for each
// Apply of a lane. It is in the cache, because lanes that are stacked on this one
// read it after this one is removed.
func (w *Worktree) appliesDir(branch string) string {
	return filepath.Join(w.Cache, "applied", filepath.Base(branch))
}

// recordApply stores an applyRecord. It ignores errors, which must not fail the
// apply: without the record, IsApplied goes by the files' content alone.
func (w *Worktree) recordApply(ctx context.Context, tree string, into *gitrepo.Repo) {
	words, err := into.PersonTips(context.WithoutCancel(ctx))
	if err != nil {
		return
	}
	if into.Root != w.Repo.Root {
		words = append(words, elsewhereWord)
	}
	dir := w.appliesDir(w.Branch)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return
	}
	file := filepath.Join(dir, w.Base+"-"+tree)
	_ = os.Remove(file + undoneSuffix)
	_ = fileio.ReplaceUnflushed(file, []byte(strings.Join(words, "\n")))
}

// applyRecords returns the records that have the change's branch and base, whatever their tree, oldest first.
func (w *Worktree) applyRecords(change JudgedChange) (records []*applyRecord) {
	dir := w.appliesDir(change.Branch)
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		tree, sameBase := strings.CutPrefix(entry.Name(), change.Base+"-")
		if !sameBase || !git.IsOID(tree) {
			continue
		}
		record := &applyRecord{file: filepath.Join(dir, entry.Name()), tree: tree, tips: []string{change.Base}}
		if record.read() == nil {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *applyRecord) int { return cmp.Compare(a.at, b.at) })
	return records
}

func (r *applyRecord) read() error {
	info, err := os.Stat(r.file)
	if err != nil {
		return err
	}
	r.at = info.ModTime().UnixNano()
	words, err := os.ReadFile(r.file)
	if err != nil {
		return err
	}
	tips, elsewhere := strings.CutSuffix(string(words), elsewhereWord)
	r.tips = append(r.tips, strings.Fields(tips)...)
	r.elsewhere = elsewhere

	undone, _ := os.ReadFile(r.file + undoneSuffix) // there mostly is none
	r.undone = map[string]bool{}
	for _, name := range strings.FieldsFunc(string(undone), func(c rune) bool { return c == 0 }) {
		r.undone[name] = true
	}
	return nil
}

// saveUndone stores r.undone. Several processes may do so at once.
func (r *applyRecord) saveUndone() error {
	var names []string
	for name, undone := range r.undone {
		if undone {
			names = append(names, name)
		}
	}
	return fileio.ReplaceFile(r.file+undoneSuffix, []byte(strings.Join(names, "\x00")))
}
