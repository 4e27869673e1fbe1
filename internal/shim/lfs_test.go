package shim

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func pointerTo(content string) string {
	return fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%x\nsize %d\n", sha256.Sum256([]byte(content)), len(content))
}

func TestLFSClean(t *testing.T) {
	pointer := pointerTo("x")
	repo := newRepo(t, tempDir(t))
	_, noLFS := exec.LookPath("git-lfs")
	for name, c := range map[string]struct {
		content string
		kept    bool
	}{
		"empty":             {"", true},
		"pointer":           {pointer, true},
		"pointer with CRLF": {strings.ReplaceAll(pointer, "\n", "\r\n"), true},
		"small":             {"hello\n", false},
		"at the limit":      {strings.Repeat("a", 1024), false},
		"large":             {strings.Repeat("\x00\xff", 100_000), false},
		"pointer and more":  {pointer + strings.Repeat("a", 2000), false},
		"short oid":         {strings.Replace(pointer, "sha256:2d", "sha256:", 1), false},
		"negative size":     {strings.Replace(pointer, "size 1", "size -1", 1), false},
	} {
		want := pointerTo(c.content)
		if c.kept {
			want = c.content
		}
		var got strings.Builder
		if err := LFSClean(iotest.OneByteReader(strings.NewReader(c.content)), &got); err != nil || got.String() != want {
			t.Errorf("%s: %q, %v; want %q", name, got.String(), err, want)
		}
		if noLFS == nil {
			cmd := exec.Command("git-lfs", "clean")
			cmd.Dir, cmd.Env, cmd.Stdin = repo, gitEnv(), strings.NewReader(c.content)
			if out, err := cmd.Output(); err != nil || string(out) != want {
				t.Errorf("%s: git-lfs gives %q, %v", name, out, err)
			}
		}
	}
}

func TestLFSCleanWritesNoPointerAfterAReadError(t *testing.T) {
	broken := errors.New("broken")
	for _, size := range []int{10, 5000} {
		var out strings.Builder
		in := io.MultiReader(strings.NewReader(strings.Repeat("a", size)), iotest.ErrReader(broken))
		if err := LFSClean(in, &out); !errors.Is(err, broken) || out.Len() > 0 {
			t.Errorf("after %d bytes: %q, %v", size, out.String(), err)
		}
	}
}

func TestLFSSmudge(t *testing.T) {
	gitDir, oid := t.TempDir(), fmt.Sprintf("%x", sha256.Sum256([]byte("here")))
	dir := filepath.Join(gitDir, "lfs/objects", oid[:2], oid[2:4])
	if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, oid), []byte("here"), 0o644)); err != nil {
		t.Fatal(err)
	}
	large, missing := strings.Repeat("a", 5000), pointerTo("missing")
	for in, want := range map[string]string{pointerTo("here"): "here", missing: missing, large: large, "": ""} {
		var got, warning strings.Builder
		err := LFSSmudge(gitDir, strings.NewReader(in), &got, &warning)
		if err != nil || got.String() != want || (warning.Len() > 0) != (in == missing) {
			t.Errorf("%.80q: got %.80q, %q, %v", in, got.String(), warning.String(), err)
		}
	}
}
