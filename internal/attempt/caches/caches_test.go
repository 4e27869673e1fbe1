package caches

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestOnlyCachesAreTakenAndNoLinkIsFollowed(t *testing.T) {
	private := t.TempDir()
	gittest.Write(t, private, gittest.Files{"registry/key": "secret", "key": "secret"})
	for want, take := range map[string]func(from, to string) (bool, error){".npm/_cacache/a": CopyDownloads, ".cache/go-build/a": KeepCompiled} {
		from, to := t.TempDir(), t.TempDir()
		gittest.Write(t, from, gittest.Files{
			".npm/_cacache/a": "a", ".cache/go-build/a": "a", ".local/lib/installed": "no cache", ".cargo": "-> " + private, ".ccache": "-> " + private,
		})
		took, err := take(from, to)
		if got := slices.Collect(maps.Keys(gittest.Read(t, to))); !took || err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestFreezeWritesThroughNoLinkAndDatesEntriesAhead(t *testing.T) {
	home, private := t.TempDir(), t.TempDir()
	gittest.Write(t, private, gittest.Files{"notes": "mine"})
	gittest.Write(t, home, gittest.Files{goBuild + "/00/entry": "a", goBuild + "/testexpire.txt": "-> " + private + "/notes"})
	if err := Freeze(home); err != nil {
		t.Fatal(err)
	}
	if got := gittest.Read(t, private)["notes"]; got != "mine" {
		t.Errorf("the file outside now holds %q", got)
	}
	if entry, err := os.Stat(filepath.Join(home, goBuild, "00/entry")); err != nil || time.Until(entry.ModTime()) < 24*time.Hour {
		t.Errorf("got %v, %v", entry, err)
	}
}
