package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func keepWork(t *testing.T, w *Worktree, o KeepOptions) *Kept {
	t.Helper()
	o.IsEnvFile = func(base string) bool { return strings.HasPrefix(base, ".env") }
	kept, err := w.Keep(t.Context(), o)
	check(t, err)
	return kept
}

// getBack removes the lane, has git collect its rubbish, and returns the files of a kept ref.
func getBack(t *testing.T, w *Worktree, ref string) files {
	t.Helper()
	check(t, w.Remove(t.Context()))
	run(t, w.Repo.Root, "gc", "--prune=now")
	run(t, w.Repo.Root, "fsck")
	dir := filepath.Join(tempDir(t), "back")
	run(t, w.Repo.Root, "worktree", "add", dir, ref)
	return read(t, dir)
}

func TestKeep(t *testing.T) {
	t.Parallel()
	const rules, masked = "build\nnode_modules\n.env*\n", "KEY=the-placeholder\n"
	r := newRepo(t, files{".gitignore": rules, "a": "1", "old": "1", "conf/.env": "KEY=committed\n"})
	w := newLane(t, r, files{".env": masked, "conf/.env": masked})
	attempt(t, w, files{
		"a": "2", "old": gone, "new": "#!", "pasted": "key = the-placeholder;",
		".env": masked + "MORE=1\n", ".env.copy": masked, "conf/.env": masked + "MORE=1\n",
		"src/build/plan.go": "plan", "src/build/big": strings.Repeat("x", maxKeptFile+1),
		"notes/.gitignore": "*", "notes/todo": "todo",
		"node_modules/x/index.js": "x", "venv/.gitignore": "*", "venv/pyvenv.cfg": "x",
	})

	kept := keepWork(t, w, KeepOptions{Placeholders: []string{"the-placeholder"}})
	equal(t, "ref", kept.Ref, "refs/laneward/removed/one")
	equal(t, "ignored", kept.Ignored, []string{"notes/.gitignore", "notes/todo", "src/build/plan.go"})
	equal(t, "blanked", kept.Blanked, []string{"pasted"})
	contains(t, strings.Join(kept.Left, " "), "node_modules/", "venv/", "src/build/big", ".env.copy", "conf/.env")
	equal(t, "repeated", keepWork(t, w, KeepOptions{Placeholders: []string{"the-placeholder"}}).Ref, kept.Ref)
	equal(t, "files", getBack(t, w, kept.Ref), files{
		".gitignore": rules, "a": "2", "new": "#!", "pasted": "key = ;", "conf/.env": "KEY=committed\n",
		"src/build/plan.go": "plan", "notes/.gitignore": "*", "notes/todo": "todo",
	})
}

func TestKeepBoundsAnUnknownDirectory(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, files{".gitignore": "deps\nnotes\n"}), nil)
	many := files{"deps/zzz": "by hand", "notes/a/b/c/d": "by hand"}
	for i := range maxKeptDirFiles + 50 {
		many[fmt.Sprint("deps/pkg/", i)] = "x"
	}
	attempt(t, w, many)
	kept := keepWork(t, w, KeepOptions{})
	equal(t, "files kept", len(kept.Ignored), maxKeptDirFiles+1)
	contains(t, strings.Join(kept.Ignored, " "), "deps/zzz", "notes/a/b/c/d")
	equal(t, "left", kept.Left, []string{"deps/pkg/"})
}

func TestKeptRefsHoldNothingForOtherLanes(t *testing.T) {
	t.Parallel()
	r := newRepo(t, files{"a": "1"})
	w := newLane(t, r, nil)
	equal(t, "with no work", keepWork(t, w, KeepOptions{}).Ref, "")
	commit(t, w.Path(), files{"a": "first"})
	tip := run(t, w.Path(), "rev-parse", "HEAD")
	first := keepWork(t, w, KeepOptions{}).Ref
	equal(t, "the lane's commit", run(t, r.Root, "rev-parse", first+"^2"), tip)
	contains(t, unsaved(t, w), "no other branch or tag holds")
	check(t, w.Remove(t.Context()))

	w = newLane(t, r, nil)
	equal(t, "the lane sees it", strings.Contains(laneGit(t, w.Dir, "for-each-ref"), "removed"), false)
	_, err := tryGit(w.Path(), "--git-dir=../git", "cat-file", "-e", tip)
	equal(t, "the lane has its commit", err == nil, false)
	attempt(t, w, files{"a": "second"})
	second := keepWork(t, w, KeepOptions{}).Ref
	equal(t, "both", run(t, r.Root, "show", first+":a", second+":a"), "firstsecond")

	dropped, remaining, err := r.DropKept(t.Context(), time.Now().Add(KeptFor-time.Hour))
	check(t, err)
	equal(t, "dropped and remaining", []int{len(dropped), remaining}, []int{0, 2})
	dropped, _, err = r.DropKept(t.Context(), time.Now().Add(KeptFor+time.Hour))
	check(t, err)
	equal(t, "dropped", dropped, []string{first, second})
	equal(t, "refs", run(t, r.Root, "for-each-ref", keptRefs), "")
}

func TestKeepLFSContent(t *testing.T) {
	t.Parallel()
	w := newLane(t, lfsRepo(t, files{"a.bin": "large a"}), nil)
	attempt(t, w, files{"a.bin": "LARGE A", "b.bin": "large b"})
	want := read(t, w.Path())
	equal(t, "files", getBack(t, w, keepWork(t, w, KeepOptions{}).Ref), want)
}

func TestSalvageKeepsTheJudgedTree(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, files{"a": "1"}), nil)
	attempt(t, w, files{"a": "2", "huge": ""})
	judged := evidence(t, w).Tree
	check(t, os.Truncate(w.Path()+"/huge", maxBytes+1))
	kept := keepWork(t, w, KeepOptions{Salvage: true, Judged: judged})
	contains(t, fmt.Sprint(kept.Unread), "too large")
	equal(t, "files", getBack(t, w, kept.Ref), files{"a": "2", "huge": ""})
}
