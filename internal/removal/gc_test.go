package removal_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// noEngine is a Runtime on a host where Podman cannot be used.
type noEngine struct{ container.Runtime }

var errNoEngine = errors.New("there is no engine")

func (noEngine) Engine() (*engine.Engine, error) { return nil, errNoEngine }

// collect runs du and then gc, without an engine, and returns what gc removed. The two must agree.
func collect(t *testing.T, f *runnertest.Fixture) []removal.Item {
	t.Helper()
	t.Chdir(t.TempDir()) // gc drops old refs in the current repository
	f.Runner.Containers.Runtime = noEngine{f.Runtime}
	defer func() { f.Runner.Containers.Runtime = f.Runtime }()
	usage, usageErr := f.Runner.Remover.Usage(t.Context())
	collected, err := f.Runner.GC(t.Context(), false)
	if !errors.Is(usageErr, errNoEngine) || !errors.Is(err, errNoEngine) {
		t.Fatalf("got %v and %v", usageErr, err)
	}
	promised := slices.DeleteFunc(usage.Items, func(item removal.Item) bool { return !item.Freeable })
	same := func(a, b removal.Item) bool { return a.Path == b.Path && a.Bytes == b.Bytes }
	if !slices.EqualFunc(promised, collected.Removed, same) || usage.FreeableBytes != collected.FreedBytes {
		t.Errorf("du promised %+v\ngc removed %+v", promised, collected.Removed)
	}
	return collected.Removed
}

func age(t *testing.T, path string, days int) {
	t.Helper()
	then := time.Now().AddDate(0, 0, -days)
	check(t, os.Chtimes(path, then, then))
}

func TestGCLeavesOnlyWhatLanesNeed(t *testing.T) {
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	l := f.Lane("a")
	l.UseInstalls([]string{"r-named-c", "r-common-c"})
	l.UseSnapshot("r-named-c")
	check(t, f.Runner.Store.Put(t.Context(), l))
	cache := f.Runner.Dirs.Cache(l.Repository)
	stays := map[string]bool{
		"installs/r-named-c/title": true, "installs/r-held-c/title": true, "installs/r-old-c/title": false,
		"../../installs/r-common-c/title": true, "../../installs/r-old-c/title": false,
		"snapshots/r-named-c/title": true, "snapshots/0123-4567-89ab/title": false,
		"copies/r-new-c/title": true, "copies/r-old-c/title": false,
		"compiled/r-new-c/title": true, "compiled/r-old-c/title": false,
		"installs/.fillingBusy/title": true, "installs/.fillingKilled/title": false, "snapshots/.removedr-x-c/title": false,
		"../../lanes/a/copy/work/file": false, "../../lanes/a/installs/.fillingKilled/title": false, "../../lanes/a/installs/r-own-c/title": true,
		"on-base/new.json": true, "on-base/old.json": false,
		"../.removed0123/git/pack": false, "../0123456789ab/git/pack": false,
		"../../probes/killed/home/file": false, "../../outposts/_tools.0/file": false, "../../outposts/_tools.1/file": true,
	}
	for path := range stays {
		gittest.Write(t, cache, gittest.Files{path: "npm ci"})
	}
	for _, path := range []string{"copies/r-old-c", "compiled/r-old-c", "on-base/old.json"} {
		age(t, filepath.Join(cache, path), 15)
	}
	holds := new(layer.Holds)
	defer holds.Release()
	layer.Store{Dir: files.Installs(cache), Holds: holds}.Open("r-held-c")
	for _, lock := range []string{filepath.Join(cache, "installs/.fillingBusy.lock"), filepath.Join(f.Runner.Dirs.Locks(), "_tools.1")} {
		unlock, err := filelock.Try(lock)
		check(t, err)
		defer unlock()
	}

	for _, item := range collect(t, f) {
		if titled := strings.Contains(item.Name, "npm ci"); titled != (item.Kind == removal.KindInstall) {
			t.Errorf("a %s is called %q", item.Kind, item.Name)
		}
	}
	for path, want := range stays {
		if got := fileio.Exists(filepath.Join(cache, path)); got != want {
			t.Errorf("%s is left: %t", path, got)
		}
	}
}

func TestTheCacheOfARepositoryGoesWithItsLastLane(t *testing.T) {
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	cache := f.Runner.Dirs.Cache(f.Lane("a").Repository)
	if removed := collect(t, f); len(removed) != 0 {
		t.Errorf("with a lane, gc removed %+v", removed)
	}
	_, err := f.Runner.Remove(t.Context(), "a", false)
	check(t, err)
	check(t, os.RemoveAll(filepath.Join(f.Runner.Dirs.State, "removed"))) // a baseline leaves no link there

	removed := collect(t, f)
	if len(removed) != 1 || removed[0].Repository != f.Repo || removed[0].Bytes == 0 || fileio.Exists(cache) {
		t.Errorf("without a lane, gc removed %+v", removed)
	}
}

func TestGCRemovesAHalfMadeLaneWithWhatOnlyItNeeded(t *testing.T) {
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	l := f.Lane("a")
	l.Partial = true
	check(t, f.Runner.Store.Put(t.Context(), l))

	if removed := collect(t, f); len(removed) != 2 || fileio.Exists(l.Dir) || fileio.Exists(f.Runner.Dirs.Cache(l.Repository)) {
		t.Errorf("gc removed %+v", removed)
	}
}

func TestLanesCanBeMadeWhileGCRuns(t *testing.T) {
	f := runnertest.New(t, unchecked)
	t.Chdir(t.TempDir())
	beside := *f.Runner.Remover
	beside.Containers = &container.Host{Runtime: noEngine{f.Runtime}, Dirs: beside.Dirs}
	done, ended := make(chan struct{}), make(chan struct{})
	defer func() {
		close(done)
		<-ended
	}()
	go func() {
		defer close(ended)
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Millisecond):
				_, _ = beside.GC(t.Context(), false, func(string) *store.Locked { return nil })
			}
		}
	}()
	for range 8 {
		f.Add(f.Request("a", "exit 0"))
		if packs := filepath.Join(files.GitCache(beside.Dirs, f.Lane("a").Repository), "packs"); !fileio.Exists(packs) {
			t.Fatal("gc took the cache of a lane")
		}
		_, err := f.Runner.Remove(t.Context(), "a", false)
		check(t, err)
	}
}
