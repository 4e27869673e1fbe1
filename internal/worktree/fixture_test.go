package worktree

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func check(t gittest.Tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t gittest.Tester, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); g != w {
		t.Fatalf("%s:\n got %s\nwant %s", what, g, w)
	}
}

func wantInputError(t gittest.Tester, err error, words ...string) {
	t.Helper()
	if !fault.IsInput(err) {
		t.Fatalf("got %v, want an input error", err)
	}
	contains(t, err.Error()+"\n"+fault.HintOf(err), words...)
}

func contains(t gittest.Tester, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q lacks %q", text, word)
		}
	}
}

// laneGit runs git with the generated git directory, as a lane does.
func laneGit(t gittest.Tester, dir string, args ...string) string {
	t.Helper()
	return gittest.Git(t, filepath.Join(dir, "work"), append([]string{"--no-optional-locks", "--git-dir=../git", "--work-tree=."}, args...)...)
}

func find(t testing.TB, dir string) *gitrepo.Repo {
	t.Helper()
	r, err := gitrepo.Find(t.Context(), dir)
	check(t, err)
	return r
}

func newRepo(t testing.TB, tree gittest.Files, initArgs ...string) *gitrepo.Repo {
	t.Helper()
	return find(t, gittest.Init(t, tree, initArgs...))
}

// describeLane returns a Worktree at the checkout's HEAD, without creating it.
func describeLane(t testing.TB, r *gitrepo.Repo, id string) *Worktree {
	t.Helper()
	base, err := r.Resolve(t.Context(), "HEAD")
	check(t, err)
	state := gittest.TempDir(t)
	return &Worktree{Repo: r, Dir: filepath.Join(state, id), Branch: "lane/" + id, Base: base, Cache: filepath.Join(state, "cache")}
}

func newLane(t testing.TB, r *gitrepo.Repo, masked gittest.Files) *Worktree {
	t.Helper()
	w := describeLane(t, r, "one")
	data := GivenFiles{}
	for name, content := range masked {
		data[name] = GivenFile{Data: []byte(content)}
	}
	check(t, w.Create(t.Context(), data))
	return w
}

func evidence(t testing.TB, w *Worktree) *Evidence {
	t.Helper()
	ev, err := w.Evidence(t.Context())
	check(t, err)
	return ev
}

func wantChanges(t testing.TB, w *Worktree, want ...string) *Evidence {
	t.Helper()
	ev := evidence(t, w)
	var got []string
	for _, c := range ev.Changes {
		got = append(got, c.Kind+" "+c.Path)
	}
	equal(t, "changes", got, want)
	return ev
}

// export calls Export, and returns the directory that holds work and git.
func export(t testing.TB, w *Worktree, tree string) string {
	t.Helper()
	dir := gittest.TempDir(t)
	check(t, w.Export(t.Context(), tree, dir))
	return dir
}

// runLane simulates a container that writes tree into the worktree, and returns
// the hazards that Reclaim found.
func runLane(t testing.TB, w *Worktree, tree gittest.Files) []Hazard {
	t.Helper()
	check(t, w.Lend(-1, -1))
	gittest.Write(t, w.Path(), tree)
	hazards, err := w.Reclaim(t.Context())
	check(t, err)
	return hazards
}

// detectorScript returns a script, and a function that reports whether it has run.
func detectorScript(t testing.TB) (script string, hasRun func() bool) {
	dir := gittest.TempDir(t)
	gittest.Write(t, dir, gittest.Files{"script": "#!/bin/sh\n: >'" + dir + "/ran'\n"})
	return filepath.Join(dir, "script"), func() bool { return fileio.Exists(filepath.Join(dir, "ran")) }
}

// needRoot is for tests named TestRoot…, which CI runs as root.
func needRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
}
