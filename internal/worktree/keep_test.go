package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func keepWork(t *testing.T, w *Worktree, o KeepOptions) *Kept {
	t.Helper()
	o.IsEnvFile = func(base string) bool { return strings.HasPrefix(base, ".env") }
	o.IsCredentialFile = func(name string) bool { return o.IsEnvFile(filepath.Base(name)) }
	o.HoldsSecret = func(content []byte) bool { return strings.Contains(string(content), "real-value") }
	kept, err := w.Keep(t.Context(), o)
	check(t, err)
	return kept
}

// removeAndReadKept removes the lane, runs git gc, and returns the files of a kept
// ref.
func removeAndReadKept(t *testing.T, w *Worktree, ref string) gittest.Files {
	t.Helper()
	check(t, w.Remove(t.Context()))
	gittest.Git(t, w.Repo.Root, "gc", "--prune=now")
	gittest.Git(t, w.Repo.Root, "fsck")
	dir := filepath.Join(gittest.TempDir(t), "back")
	gittest.Git(t, w.Repo.Root, "worktree", "add", dir, ref)
	return gittest.Read(t, dir)
}

func TestKeep(t *testing.T) {
	t.Parallel()
	const rules, masked = "build\nnode_modules\n.env*\n", "KEY=the-placeholder\n"
	r := newRepo(t, gittest.Files{".gitignore": rules, "a": "1", "old": "1", "conf/.env": "KEY=committed\n"})
	w := newLane(t, r, gittest.Files{".env": masked, "conf/.env": masked})
	runLane(t, w, gittest.Files{
		"a": "2", "old": gittest.Gone, "new": "#!", "pasted": "key = the-placeholder;",
		".env": masked + "MORE=1\n", ".env.copy": masked, "conf/.env": masked + "MORE=1\n",
		"src/build/plan.go": "plan", "src/build/big": strings.Repeat("x", maxKeptFileSize+1),
		"notes/.gitignore": "*", "notes/todo": "todo",
		"node_modules/x/index.js": "x", "venv/.gitignore": "*", "venv/pyvenv.cfg": "x",
	})

	kept := keepWork(t, w, KeepOptions{Placeholders: []string{"the-placeholder"}})
	equal(t, "ref", kept.Ref, "refs/laneward/removed/one")
	equal(t, "ignored", kept.Ignored, []string{"notes/.gitignore", "notes/todo", "src/build/plan.go"})
	equal(t, "blanked", kept.Blanked, []string{"pasted"})
	contains(t, strings.Join(kept.Omitted, " "), "node_modules/", "venv/", "src/build/big", "conf/.env")
	equal(t, "secret", kept.Secret, []string{".env.copy"})
	equal(t, "repeated", keepWork(t, w, KeepOptions{Placeholders: []string{"the-placeholder"}}).Ref, kept.Ref)
	equal(t, "files", removeAndReadKept(t, w, kept.Ref), gittest.Files{
		".gitignore": rules, "a": "2", "new": "#!", "pasted": "key = ;", "conf/.env": "KEY=committed\n",
		"src/build/plan.go": "plan", "notes/.gitignore": "*", "notes/todo": "todo",
	})
}

func TestKeepBoundsAnUnknownDirectory(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": "deps\nnotes\n"}), nil)
	many := gittest.Files{"deps/zzz": "by hand", "notes/a/b/c/d": "by hand"}
	for i := range maxKeptDirFiles + 50 {
		many[fmt.Sprint("deps/pkg/", i)] = "x"
	}
	runLane(t, w, many)
	kept := keepWork(t, w, KeepOptions{})
	equal(t, "files kept", len(kept.Ignored), maxKeptDirFiles+1)
	contains(t, strings.Join(kept.Ignored, " "), "deps/zzz", "notes/a/b/c/d")
	equal(t, "left", kept.Omitted, []string{"deps/pkg/"})
}

func TestKeptRefsHoldNothingForOtherLanes(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1"})
	w := newLane(t, r, nil)
	equal(t, "with no work", keepWork(t, w, KeepOptions{}).Ref, "")
	gittest.Commit(t, w.Path(), gittest.Files{"a": "first"})
	tip := gittest.Git(t, w.Path(), "rev-parse", "HEAD")
	first := keepWork(t, w, KeepOptions{}).Ref
	equal(t, "the lane's commit", gittest.Git(t, r.Root, "rev-parse", first+"^2"), tip)
	contains(t, unsaved(t, w), "no other branch or tag holds")
	check(t, w.Remove(t.Context()))

	w = newLane(t, r, nil)
	equal(t, "the lane sees it", strings.Contains(laneGit(t, w.Dir, "for-each-ref"), "removed"), false)
	_, err := gittest.TryGit(w.Path(), "--git-dir=../git", "cat-file", "-e", tip)
	equal(t, "the lane has its commit", err == nil, false)
	runLane(t, w, gittest.Files{"a": "second"})
	second := keepWork(t, w, KeepOptions{}).Ref
	equal(t, "both", gittest.Git(t, r.Root, "show", first+":a", second+":a"), "firstsecond")

	dropped, remaining, err := DropKept(t.Context(), r, time.Now().Add(KeptRefLifetime-time.Hour))
	check(t, err)
	equal(t, "dropped and remaining", []int{len(dropped), remaining}, []int{0, 2})
	dropped, _, err = DropKept(t.Context(), r, time.Now().Add(KeptRefLifetime+time.Hour))
	check(t, err)
	equal(t, "dropped", dropped, []string{first, second})
	equal(t, "refs", gittest.Git(t, r.Root, "for-each-ref", keptRefPrefix), "")
}

func TestKeepLFSContent(t *testing.T) {
	t.Parallel()
	w := newLane(t, lfsRepo(t, gittest.Files{"a.bin": "large a"}), nil)
	runLane(t, w, gittest.Files{"a.bin": "LARGE A", "b.bin": "large b"})
	want := gittest.Read(t, w.Path())
	equal(t, "files", removeAndReadKept(t, w, keepWork(t, w, KeepOptions{}).Ref), want)
}

func TestKeepLeavesSecretsOut(t *testing.T) {
	t.Parallel()
	const rules = "build\n.env.local\n"
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": rules}), nil)
	runLane(t, w, gittest.Files{
		".env.local": "KEY=unknown", ".env.test": "KEY=real-value", ".env.example": "KEY=",
		"build/app.js": "key = 'real-value'", "build/plan": "plan",
	})
	kept := keepWork(t, w, KeepOptions{})
	equal(t, "secret", kept.Secret, []string{".env.local", "build/app.js", ".env.test"})
	equal(t, "files", removeAndReadKept(t, w, kept.Ref), gittest.Files{".gitignore": rules, ".env.example": "KEY=", "build/plan": "plan"})
}

func TestSalvageLeavesHugeFilesOut(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, gittest.Files{"a": "1", "grown": "1"}), nil)
	runLane(t, w, gittest.Files{"a": "2", "huge": ""})
	check(t, os.Truncate(w.Path()+"/huge", 30<<30))
	check(t, os.Truncate(w.Path()+"/grown", 30<<30))
	kept := keepWork(t, w, KeepOptions{Salvage: true})
	equal(t, "left", kept.Omitted, []string{"grown", "huge"})
	equal(t, "files", removeAndReadKept(t, w, kept.Ref), gittest.Files{"a": "2", "grown": "1"})
}

func TestManyLargeFilesDoNotCrowdOutASmallOne(t *testing.T) {
	t.Parallel()
	var touched []scannedFile
	for i := range 30 {
		touched = append(touched, scannedFile{diskFile: diskFile{path: fmt.Sprint("log", i), size: hugeFileSize}})
	}
	touched = append(touched, scannedFile{diskFile: diskFile{path: "source", size: 1}})
	fit, left := pickWithinLimits(new(baseline), touched, hugeFileSize)
	equal(t, "first", fit[0].path, "source")
	equal(t, "kept and left", []int{len(fit), len(left)}, []int{21, 10})
}

func TestSalvageKeepsTheJudgedTree(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), nil)
	runLane(t, w, gittest.Files{"a": "2"})
	judged := evidence(t, w).Tree
	check(t, os.WriteFile(w.hostPath(baselineRecord), []byte("damaged"), 0o600))
	kept := keepWork(t, w, KeepOptions{Salvage: true, JudgedTree: judged})
	equal(t, "unread", errors.Is(kept.ReadErr, ErrDamaged), true)
	equal(t, "files", removeAndReadKept(t, w, kept.Ref), gittest.Files{"a": "2"})
}
