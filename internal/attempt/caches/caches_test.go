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

func TestOnlyWhatCargoBuiltForDependenciesIsKept(t *testing.T) {
	const theirs, ours = "-00000000000000aa", "-00000000000000bb"
	want := gittest.Files{
		"a/target/debug/.fingerprint/serde-json" + theirs + "/lib": "1", "a/target/debug/build/serde-json" + theirs + "/out/code": "2",
		"a/target/debug/deps/libserde_json" + theirs + ".rlib": "3",
	}
	from, to, private := t.TempDir(), t.TempDir(), t.TempDir()
	gittest.Write(t, from, want)
	gittest.Write(t, from, gittest.Files{
		"a/target/debug/.fingerprint/serde" + ours + "/lib": "x", "a/target/debug/build/serde" + ours + "/out/code": "x",
		"a/target/debug/deps/libserde" + ours + ".rlib": "x", "a/target/debug/program": "x",
		"a/target/debug/.fingerprint/generated-00000000000000cc/lib": "x",
		"a/Cargo.lock": "package = [{name = 'serde-json', source = 'r'}, {name = 'serde', source = 'vendored'}, {name = 'generated'}]", "target": "-> " + private,
	})
	gittest.Write(t, private, gittest.Files{"debug/.fingerprint/other" + theirs + "/lib": "secret"})
	kept, err := KeepCargoDependencies(from, to, map[string][]byte{"Cargo.toml": []byte("[workspace]"), "a/Cargo.toml": []byte("[package]\nname = 'serde'")})
	if got := gittest.Read(t, to); !kept || err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
	if got := CargoManifestsOf(to); !slices.Equal(got, []string{"a/Cargo.toml"}) {
		t.Errorf("the manifests are %q", got)
	}
}
