package taken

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

// An ApplyRecord says that an Apply succeeded. It is needed because a file's content
// cannot tell a change that was applied and then reformatted from one that was never applied.
type ApplyRecord struct {
	file string
	Tree string
	at   int64 // in nanoseconds since 1970
	// Tips are the person's commits at the time of the apply.
	Tips []string
	// elsewhere says that the change went into another checkout than the lane's own.
	elsewhere bool
	// Undone has the paths at which the checkout was later seen without the change. An edit
	// to the same lines after that, as by another lane, is not an edit of this change.
	Undone map[string]bool
	// overwritten says that the apply of a lane that started from this change has rewritten it.
	overwritten bool
}

const (
	elsewhereWord     = "elsewhere"    // follows the tips in a record's file
	undoneSuffix      = ".undone"      // ends the name of the file with a record's undone paths
	overwrittenSuffix = ".overwritten" // ends the name of an empty file, which a record has if it is overwritten
)

// appliesDir returns the directory that has a file, named BASE-TREE, for each
// Apply of a lane. It is in the cache, because lanes that are stacked on this one
// read it after this one is removed.
func (l Lane) appliesDir(branch string) string {
	return filepath.Join(l.Cache, "applied", filepath.Base(branch))
}

// RecordApply stores an ApplyRecord. It ignores errors, which must not fail the
// apply: without the record, IsApplied goes by the files' content alone.
func (l Lane) RecordApply(ctx context.Context, tree string, into *gitrepo.Repo) {
	words, err := into.PersonTips(context.WithoutCancel(ctx))
	if err != nil {
		return
	}
	if into.Root != l.Repo.Root {
		words = append(words, elsewhereWord)
	}
	dir := l.appliesDir(l.Branch)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return
	}
	file := filepath.Join(dir, l.Base+"-"+tree)
	_ = os.Remove(file + undoneSuffix)
	_ = os.Remove(file + overwrittenSuffix)
	_ = fileio.ReplaceUnflushed(file, []byte(strings.Join(words, "\n")))
}

// RecordOverwrites follows an apply. It takes the lanes that the checkout had before that, or got with it.
//
// A lane may rewrite all the lines of one that it started from. The files then look as if the person
// had thrown the earlier change away, so only a record can keep it applied. Like RecordApply, this ignores errors.
func RecordOverwrites(ctx context.Context, into *gitrepo.Repo, lanes []LaneTree) {
	standings, _ := Standings(context.WithoutCancel(ctx), into, lanes)
	for i, standing := range standings {
		if standing.Applied {
			continue
		}
		l := lanes[i]
		if records := l.ApplyRecords(l.change()); len(records) > 0 {
			_ = fileio.ReplaceUnflushed(records[len(records)-1].file+overwrittenSuffix, nil)
		}
	}
}

// ApplyRecords returns the records that have the change's branch and base, whatever their tree, oldest first.
func (l Lane) ApplyRecords(change Change) (records []*ApplyRecord) {
	dir := l.appliesDir(change.Branch)
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		tree, sameBase := strings.CutPrefix(entry.Name(), change.Base+"-")
		if !sameBase || !git.IsOID(tree) {
			continue
		}
		record := &ApplyRecord{file: filepath.Join(dir, entry.Name()), Tree: tree, Tips: []string{change.Base}}
		if record.read() == nil {
			records = append(records, record)
		}
	}
	slices.SortFunc(records, func(a, b *ApplyRecord) int { return cmp.Compare(a.at, b.at) })
	return records
}

func (r *ApplyRecord) read() error {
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
	r.Tips = append(r.Tips, strings.Fields(tips)...)
	r.elsewhere = elsewhere
	r.overwritten = fileio.Exists(r.file + overwrittenSuffix)

	undone, _ := os.ReadFile(r.file + undoneSuffix) // there mostly is none
	r.Undone = map[string]bool{}
	for _, name := range strings.FieldsFunc(string(undone), func(c rune) bool { return c == 0 }) {
		r.Undone[name] = true
	}
	return nil
}

// saveUndone stores r.Undone. Several processes may do so at once.
func (r *ApplyRecord) saveUndone() error {
	var names []string
	for name, undone := range r.Undone {
		if undone {
			names = append(names, name)
		}
	}
	return fileio.ReplaceFile(r.file+undoneSuffix, []byte(strings.Join(names, "\x00")))
}
