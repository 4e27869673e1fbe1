package snapshot

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func download(name string) func(string) error {
	return func(home string) error { return os.WriteFile(filepath.Join(home, name), nil, 0o644) }
}

// needOn returns the Request of a lane on base. Each prefix of base's name counts as an
// ancestor.
func needOn(base, recipe, manifest string) Request {
	return Request{Recipe: recipe, Manifests: []string{manifest}, Base: base, InHistory: func(commit string) bool { return strings.HasPrefix(base, commit) }}
}

func TestOneOfManyFillsIt(t *testing.T) {
	shelf := Cache{t.TempDir()}
	var fills atomic.Int32
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			if name, err := shelf.Ensure(t.Context(), needOn("1", "r", "m"), func(string) error { fills.Add(1); return nil }); !shelf.Has(name) {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if fills.Load() != 1 {
		t.Errorf("filled %d times", fills.Load())
	}
}

func TestWhatASnapshotStartsFrom(t *testing.T) {
	shelf, broken := Cache{t.TempDir()}, errors.New("broken")
	if _, err := shelf.Ensure(t.Context(), needOn("1", "r", "old"), func(home string) error { return errors.Join(download("half")(home), broken) }); !errors.Is(err, broken) {
		t.Fatalf("a failed fill gave %v", err)
	}
	for _, tt := range []struct {
		why             string
		need            Request
		download, holds string
	}{
		{"the first", needOn("1", "r", "old"), "a", "a"},
		{"a later commit", needOn("11", "r", "old"), "x", "a"},
		{"new manifests", needOn("111", "r", "new"), "b", "ab"},
		{"the same on another branch", needOn("112", "r", "new"), "c", "ac"},
		{"another recipe", needOn("111", "other", "new"), "d", "d"},
	} {
		name, err := shelf.Ensure(t.Context(), tt.need, download(tt.download))
		entries, _ := os.ReadDir(shelf.Path(name))
		got := ""
		for _, entry := range entries {
			got += entry.Name()
		}
		if got != tt.holds || err != nil {
			t.Errorf("%s: it holds %q, want %q: %v", tt.why, got, tt.holds, err)
		}
	}
}

func TestPrune(t *testing.T) {
	shelf := Cache{t.TempDir()}
	for name, age := range map[string]time.Duration{"latest": 2, "used": 3, "unused": 4} {
		if err := errors.Join(os.Mkdir(shelf.Path(name), 0o755), os.Chtimes(shelf.Path(name), time.Time{}, time.Now().Add(-age*time.Hour))); err != nil {
			t.Fatal(err)
		}
	}
	removed, err := shelf.Prune(t.Context(), func(name string) bool { return name == "used" })
	if err != nil || !slices.Equal(removed, []string{shelf.Path("unused")}) || shelf.Has("unused") {
		t.Errorf("removed %v, %v", removed, err)
	}
}
