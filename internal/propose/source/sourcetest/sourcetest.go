// Package sourcetest makes small repositories for the tests of code that reads one.
package sourcetest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Write writes pairs of path and content under dir.
func Write(t *testing.T, dir string, files ...string) {
	t.Helper()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(pair[1]), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

// Repository commits pairs of path and content.
func Repository(t *testing.T, files ...string) *gitrepo.Repo {
	t.Helper()
	dir := t.TempDir()
	Write(t, dir, files...)
	for _, args := range []string{"init -q", "add -A", "-c user.name=t -c user.email=t@example.test commit -q --allow-empty -m first"} {
		cmd := exec.CommandContext(t.Context(), "git", strings.Fields(args)...)
		cmd.Dir = dir
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	repo, err := gitrepo.Find(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo
}

// Dir commits pairs of path and content, and returns the root of that commit.
func Dir(t *testing.T, files ...string) source.Dir {
	t.Helper()
	roots, err := source.Roots(t.Context(), Repository(t, files...))
	if err != nil {
		t.Fatal(err)
	}
	return roots[0]
}
