package worktree

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/dirtree"
	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

func TestMain(m *testing.M) {
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "GIT_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.DevNull,
		"GIT_CEILING_DIRECTORIES": os.TempDir(),
		"GIT_AUTHOR_NAME":         "Test", "GIT_AUTHOR_EMAIL": "test@example.test",
		"GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.test",
	} {
		os.Setenv(name, value)
	}
	syscall.Umask(0o022)
	m.Run()
}

// tester is what testing.T, testing.B and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// files maps a path to its content. Content that starts with "-> " makes a
// symlink, with "#!" an executable.
type files map[string]string

const (
	gone = "<gone>"
	fifo = "<fifo>"
)

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t tester, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want); g != w {
		t.Fatalf("%s:\n got %s\nwant %s", what, g, w)
	}
}

func wantInput(t tester, err error, words ...string) {
	t.Helper()
	if !fault.IsInput(err) {
		t.Fatalf("got %v, want an input error", err)
	}
	contains(t, err.Error()+"\n"+fault.HintOf(err), words...)
}

func contains(t tester, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q lacks %q", text, word)
		}
	}
}

func tryGit(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

// run is the person's own git.
func run(t tester, dir string, args ...string) string {
	t.Helper()
	out, err := tryGit(dir, args...)
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return out
}

// laneGit is git as the lane has it.
func laneGit(t tester, dir string, args ...string) string {
	t.Helper()
	return run(t, filepath.Join(dir, "work"), append([]string{"--no-optional-locks", "--git-dir=../git", "--work-tree=."}, args...)...)
}

// write replaces whatever is in the way, and follows no symlink.
func write(t tester, dir string, tree files) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		for parent := range fileio.Parents(name) {
			if info, err := os.Lstat(filepath.Join(dir, parent)); err == nil && !info.IsDir() {
				check(t, os.Remove(filepath.Join(dir, parent)))
			}
		}
		content, name := tree[name], filepath.Join(dir, name)
		check(t, os.RemoveAll(name))
		if content == gone {
			continue
		}
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case isLink:
			check(t, os.Symlink(target, name))
		case content == fifo:
			check(t, syscall.Mkfifo(name, 0o644))
		case strings.HasPrefix(content, "#!"):
			check(t, os.WriteFile(name, []byte(content), 0o755))
		default:
			check(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
}

// read is the reverse of write. It leaves out the top .git, and marks a file
// whose execute bit disagrees with its content.
func read(t tester, dir string) files {
	t.Helper()
	tree := files{}
	check(t, filepath.Walk(dir, func(full string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(full, dir+"/")
		switch {
		case err != nil:
		case name == ".git" && info.IsDir():
			return fs.SkipDir
		case name == ".git", info.IsDir():
		case git.ModeOf(info) == git.ModeLink:
			tree[name], err = os.Readlink(full)
			tree[name] = "-> " + tree[name]
		case git.ModeOf(info) == "":
			tree[name] = fifo
		default:
			var data []byte
			data, err = os.ReadFile(full)
			if tree[name] = string(data); strings.HasPrefix(tree[name], "#!") != (git.ModeOf(info) == git.ModeExec) {
				tree[name] += " <mode " + git.ModeOf(info) + ">"
			}
		}
		return err
	}))
	return tree
}

func tempDir(t testing.TB) string {
	dir := fileio.RealPath(t.TempDir())
	t.Cleanup(func() { check(t, dirtree.RemoveAll(dir)) })
	return dir
}

func find(t testing.TB, dir string) *Repo {
	t.Helper()
	r, err := Find(t.Context(), dir)
	check(t, err)
	return r
}

func newRepo(t testing.TB, tree files, initArgs ...string) *Repo {
	t.Helper()
	dir := tempDir(t)
	run(t, dir, append([]string{"init", "-b", "main"}, initArgs...)...)
	commit(t, dir, tree)
	return find(t, dir)
}

func commit(t tester, dir string, tree files) {
	t.Helper()
	write(t, dir, tree)
	run(t, dir, "add", "--all", "--force")
	run(t, dir, "commit", "--allow-empty", "-m", "Some work")
}

// planLane describes a lane at the checkout's HEAD.
func planLane(t testing.TB, r *Repo, id string) *Worktree {
	t.Helper()
	base, err := r.Resolve(t.Context(), "HEAD")
	check(t, err)
	state := tempDir(t)
	return &Worktree{Repo: r, Dir: filepath.Join(state, id), Branch: "lane/" + id, Base: base, Cache: filepath.Join(state, "cache")}
}

func newLane(t testing.TB, r *Repo, masked files) *Worktree {
	t.Helper()
	w := planLane(t, r, "one")
	data := make(map[string][]byte)
	for name, content := range masked {
		data[name] = []byte(content)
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

// export returns the directory that holds work and git.
func export(t testing.TB, w *Worktree, tree string) string {
	t.Helper()
	dir := tempDir(t)
	check(t, w.Export(t.Context(), tree, dir))
	return dir
}

// attempt is a lane's run in which it writes tree.
func attempt(t testing.TB, w *Worktree, tree files) []Hazard {
	t.Helper()
	check(t, w.Lend(-1, -1))
	write(t, w.Path(), tree)
	hazards, err := w.Reclaim(t.Context())
	check(t, err)
	return hazards
}

// tripwire returns a script, and a function that reports whether it has run.
func tripwire(t testing.TB) (script string, tripped func() bool) {
	dir := tempDir(t)
	write(t, dir, files{"script": "#!/bin/sh\n: >'" + dir + "/ran'\n"})
	return filepath.Join(dir, "script"), func() bool { return fileio.Exists(filepath.Join(dir, "ran")) }
}
