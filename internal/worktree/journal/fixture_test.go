package journal_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/journal"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// halfApply does what Install does up to its nth action, and leaves things as a
// kill would. It returns how many actions there are.
func halfApply(t *testing.T, root string, change gittest.Files, n int) (actions int) {
	t.Helper()
	tx, before := prepareApply(t, root, change)
	defer tx.Close()
	check(t, tx.Begin())
	for i := range min(n, len(tx.Actions)) {
		check(t, tx.Perform(i, before))
	}
	return len(tx.Actions)
}

// prepareApply stages a change, which names each file that it writes or deletes.
func prepareApply(t *testing.T, root string, change gittest.Files) (*journal.Transaction, journal.Snapshot) {
	t.Helper()
	newFiles := maps.Clone(change)
	maps.DeleteFunc(newFiles, func(_, content string) bool { return content == gittest.Gone })
	checkout, written := openRoot(t, root), openRoot(t, gittest.TempDir(t))
	gittest.Write(t, written.Name(), newFiles)

	paths := slices.Sorted(maps.Keys(change))
	var changes []journal.Change
	for _, name := range paths {
		changes = append(changes, journal.Change{Path: name, OldMode: modeAt(checkout, name), NewMode: modeAt(written, name)})
	}
	locked, err := journal.Lock(t.Context(), git.Client{WorkTree: root})
	check(t, err)
	defer locked.Unlock()
	before := journal.TakeSnapshot(checkout, paths)
	tx, err := locked.Prepare(t.Context(), changes, written)
	check(t, err)
	return tx, before
}

func openRoot(t *testing.T, dir string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(dir)
	check(t, err)
	t.Cleanup(func() { root.Close() })
	return root
}

func modeAt(root *os.Root, name string) string {
	info, err := fileio.LstatNoSymlinks(root, name)
	if err != nil {
		return ""
	}
	return git.ModeOf(info)
}

func undoApply(t *testing.T, root string) journal.UndoResult {
	t.Helper()
	r := find(t, root)
	outcome, err := worktree.UndoApply(t.Context(), r)
	check(t, err)
	for _, dir := range []string{r.CommonDir, r.Root} {
		equal(t, "the staging directory is left", fileio.Exists(filepath.Join(dir, journal.StagingName)), false)
	}
	return outcome
}

func find(t *testing.T, dir string) *gitrepo.Repo {
	t.Helper()
	r, err := gitrepo.Find(t.Context(), dir)
	check(t, err)
	return r
}

// laneWith returns a lane of the checkout that has made the change, and its tree.
func laneWith(t *testing.T, root string, change gittest.Files) (*worktree.Worktree, string) {
	t.Helper()
	w := &worktree.Worktree{
		Repo: find(t, root), Branch: "lane/one", Base: gittest.Git(t, root, "rev-parse", "HEAD"),
		Dir: filepath.Join(gittest.TempDir(t), "one"), Cache: gittest.TempDir(t),
	}
	check(t, w.Create(t.Context(), nil))
	gittest.Write(t, w.Path(), change)
	evidence, err := w.Evidence(t.Context())
	check(t, err)
	return w, evidence.Tree
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); g != w {
		t.Fatalf("%s:\n got %s\nwant %s", what, g, w)
	}
}

func contains(t *testing.T, text, word string) {
	t.Helper()
	if !strings.Contains(text, word) {
		t.Fatalf("%q lacks %q", text, word)
	}
}
