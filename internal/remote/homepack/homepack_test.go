package homepack

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// carry packs from, and returns the directory that it was unpacked into.
func carry(t *testing.T, from string) string {
	t.Helper()
	var archive bytes.Buffer
	check(t, Pack(from, &archive))
	to := filepath.Join(t.TempDir(), "home")
	check(t, Unpack(&archive, to))
	return to
}

func TestAHomeArrivesWithoutItsCaches(t *testing.T) {
	home := t.TempDir()
	want := gittest.Files{".claude/projects/a.jsonl": "turns", "run": "#!run", "link": "-> /etc", "odd\n\xff": ""}
	gittest.Write(t, home, want)
	gittest.Write(t, home, gittest.Files{"pipe": gittest.FIFO, ".cache/go-build/a": "", "go/pkg/mod/a": "", ".local/bin/tool": ""})
	then := time.Unix(1e9, 123)
	modes := map[string]fs.FileMode{".claude/projects/a.jsonl": 0o600, ".claude": 0o750}
	for name, mode := range modes {
		check(t, os.Chmod(filepath.Join(home, name), mode))
		check(t, os.Chtimes(filepath.Join(home, name), then, then))
	}
	arrived := carry(t, home)
	if got := gittest.Read(t, arrived); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for name, mode := range modes {
		info, err := os.Stat(filepath.Join(arrived, name))
		check(t, err)
		if info.Mode().Perm() != mode || !info.ModTime().Equal(then) {
			t.Errorf("%s has mode %v and time %v", name, info.Mode(), info.ModTime())
		}
	}
	if got := gittest.Read(t, carry(t, filepath.Join(home, "missing"))); len(got) > 0 {
		t.Errorf("a missing HOME gave %q", got)
	}
}

func TestSessionsOutlastLargeSiblings(t *testing.T) {
	home := t.TempDir()
	for name, mebibytes := range map[string]int64{
		".claude/projects/old": 60, ".claude/projects/new": 20, ".claude/debug/huge": 1000, ".local/share/opencode/db": 30,
		".local/share/tool/large": 15, ".local/share/tool/small": 0, ".config/git/config": 0,
	} {
		gittest.Write(t, home, gittest.Files{name: ""})
		check(t, os.Truncate(filepath.Join(home, name), mebibytes<<20))
	}
	check(t, os.Chtimes(filepath.Join(home, ".claude/projects/old"), time.Time{}, time.Unix(1e9, 0)))
	root, err := os.OpenRoot(home)
	check(t, err)
	defer root.Close()
	entries, err := list(root, ".", nil)
	check(t, err)
	var got []string
	for _, e := range choose(entries) {
		if !e.info.IsDir() {
			got = append(got, e.name)
		}
	}
	if want := []string{".claude/projects/new", ".config/git/config", ".local/share/opencode/db"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnEntryTakesNoMoreThanItsCost(t *testing.T) {
	for _, length := range []int{1, 200, 255} {
		home, name := t.TempDir(), strings.Repeat("\xff", length)
		gittest.Write(t, home, gittest.Files{name: "x"})
		var archive bytes.Buffer
		check(t, Pack(home, &archive))
		if c := costOf(name, "", 1); int64(archive.Len()) > c.content+c.overhead+2*blockSize {
			t.Errorf("a name of %d bytes takes %d", length, archive.Len())
		}
	}
}

func TestAForgedArchiveIsRefused(t *testing.T) {
	outside := t.TempDir()
	link := tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside}
	for name, headers := range map[string][]tar.Header{
		"above":          {{Name: "../a"}},
		"absolute":       {{Name: outside + "/a"}},
		"beneath a link": {link, {Name: "link/a"}},
		"twice":          {link, {Name: "link"}},
		"a hard link":    {{Name: "a", Typeflag: tar.TypeLink, Linkname: "b"}},
		"a FIFO":         {{Name: "a", Typeflag: tar.TypeFifo}},
		"too large":      {{Name: "a", Size: MaxSize + 1}},
		"cut short":      {{Name: "a", Size: 5}},
	} {
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		for _, header := range headers {
			check(t, writer.WriteHeader(&header))
		}
		if err := Unpack(&archive, t.TempDir()); !fault.IsInput(err) {
			t.Errorf("%s: got %v, want an input error", name, err)
		}
	}
	if got := gittest.Read(t, outside); len(got) > 0 {
		t.Errorf("%q was written outside", got)
	}
}
