package workflow

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestWrite(t *testing.T) {
	w, err := For("github")
	checkout, outside := t.TempDir(), t.TempDir()
	file, precious := filepath.Join(checkout, w.Path), filepath.Join(outside, "precious")
	if err := errors.Join(err, w.Write(checkout, false), os.Remove(file), os.WriteFile(precious, []byte("mine"), 0o644), os.Symlink(precious, file)); err != nil {
		t.Fatal(err)
	}
	holds := func(file, want string) {
		t.Helper()
		if got, err := os.ReadFile(file); string(got) != want {
			t.Errorf("%s holds %.40q, %v", file, got, err)
		}
	}

	if err := w.Write(checkout, false); !fault.IsInput(err) {
		t.Errorf("an existing file was not refused: %v", err)
	}
	holds(file, "mine")
	if err := w.Write(checkout, true); err != nil {
		t.Fatal(err)
	}
	holds(file, w.Text)
	holds(precious, "mine")

	linked := t.TempDir()
	if err := os.Symlink(outside, filepath.Join(linked, ".github")); err != nil {
		t.Fatal(err)
	}
	if err := w.Write(linked, true); !fault.IsInput(err) {
		t.Errorf("a link out of the checkout was not refused: %v", err)
	}
	for _, dir := range []string{outside, filepath.Dir(file)} {
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("%s holds %v", dir, entries)
		}
	}
}
