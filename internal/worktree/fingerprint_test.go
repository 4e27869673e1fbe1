package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestUnchanged(t *testing.T) {
	w := describeLane(t, newRepo(t, gittest.Files{"a": "a\n", "b": "b\n", ".gitignore": "junk\n"}), "lane")
	check(t, w.Create(t.Context(), nil))
	at := func(name string) string { return filepath.Join(w.Path(), name) }
	for i, step := range []struct {
		edit func() error
		same bool
	}{
		{func() error { return os.WriteFile(at("a"), []byte("1\n"), 0o644) }, false},
		{func() error { return os.WriteFile(at("a"), []byte("2\n"), 0o644) }, false},
		{func() error { return os.WriteFile(at("junk"), nil, 0o644) }, true},
		{func() error { return os.Chmod(at("a"), 0o755) }, false},
		{func() error { return os.Remove(at("b")) }, false},
		{func() error { return os.Symlink("a", at("link")) }, false},
		{func() error { return os.Rename(at("link"), at("other")) }, false},
	} {
		before := evidence(t, w).Fingerprint
		equal(t, "before an edit", w.Unchanged(t.Context(), before), true)
		if check(t, step.edit()); w.Unchanged(t.Context(), before) != step.same {
			t.Errorf("after edit %d, want %t", i, step.same)
		}
	}
}
