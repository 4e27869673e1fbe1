// Package gittest makes the repositories and trees of files that the tests of
// worktree and its packages work on. Call Main from TestMain, and Init in a test.
package gittest

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Main runs a package's tests with none of the person's git settings. Call it from TestMain.
func Main(m *testing.M) {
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

// Tester is what testing.T, testing.B and rapid.T have in common.
type Tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Files maps a path to its content. Content that starts with "-> " makes a
// symlink, with "#!" an executable.
type Files map[string]string

// Special contents in Files: Gone deletes the path, and FIFO makes a named pipe.
const (
	Gone = "<gone>"
	FIFO = "<fifo>"
)

// TryGit is Git for a command that may fail.
func TryGit(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return strings.TrimSuffix(string(out), "\n"), err
}

// Git runs git in dir as the person would, and returns its output. It fails the
// test if git fails.
func Git(t Tester, dir string, args ...string) string {
	t.Helper()
	out, err := TryGit(dir, args...)
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return out
}

// Write writes tree into dir. It replaces whatever is in the way, and follows no
// symlink.
func Write(t Tester, dir string, tree Files) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		for parent := range fileio.Parents(name) {
			if info, err := os.Lstat(filepath.Join(dir, parent)); err == nil && !info.IsDir() {
				check(t, os.Remove(filepath.Join(dir, parent)))
			}
		}
		content := tree[name]
		name = filepath.Join(dir, name)
		check(t, os.RemoveAll(name))
		if content == Gone {
			continue
		}
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		switch target, isLink := strings.CutPrefix(content, "-> "); {
		case isLink:
			check(t, os.Symlink(target, name))
		case content == FIFO:
			check(t, syscall.Mkfifo(name, 0o644))
		case strings.HasPrefix(content, "#!"):
			check(t, os.WriteFile(name, []byte(content), 0o755))
		default:
			check(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
}

// Read is the reverse of Write. It leaves out the top .git, and marks a file
// whose execute bit disagrees with its content.
func Read(t Tester, dir string) Files {
	t.Helper()
	tree := Files{}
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
			tree[name] = FIFO
		default:
			var data []byte
			data, err = os.ReadFile(full)
			tree[name] = string(data)
			if strings.HasPrefix(tree[name], "#!") != (git.ModeOf(info) == git.ModeExec) {
				tree[name] += " <mode " + git.ModeOf(info) + ">"
			}
		}
		return err
	}))
	return tree
}

// TempDir is t.TempDir with symlinks resolved. It is removed even if the test
// leaves unreadable files in it.
func TempDir(t testing.TB) string {
	dir := fileio.RealPath(t.TempDir())
	t.Cleanup(func() { check(t, dirtree.RemoveAll(dir)) })
	return dir
}

// Commit writes tree, and commits all that dir then holds.
func Commit(t Tester, dir string, tree Files) {
	t.Helper()
	Write(t, dir, tree)
	Git(t, dir, "add", "--all", "--force")
	Git(t, dir, "commit", "--allow-empty", "-m", "Some work")
}

// Init makes a repository whose first commit holds tree, and returns its checkout.
func Init(t testing.TB, tree Files, initArgs ...string) string {
	t.Helper()
	dir := TempDir(t)
	Git(t, dir, append([]string{"init", "-b", "main"}, initArgs...)...)
	Commit(t, dir, tree)
	return dir
}

func check(t Tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}
