package layer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T, dir string) Store {
	s := Store{Dir: dir, Holds: &Holds{}}
	t.Cleanup(s.Holds.Release)
	return s
}

// on asks for content on a commit. A commit's ancestors are the beginnings of its name.
func on(commit, content string) Request {
	return Request{Recipe: "recipe", Content: content, Base: commit, InHistory: func(other string) bool { return strings.HasPrefix(commit, other) }}
}

func ensure(t *testing.T, s Store, need Request, set func(*Draft)) Layer {
	t.Helper()
	l, err := s.Ensure(t.Context(), need, func(d *Draft) error {
		d.Unflushed = true
		set(d)
		return nil
	})
	must(t, err)
	return l
}

func plainly(*Draft) {}

func TestOneOfManyFillsALayer(t *testing.T) {
	dir := t.TempDir()
	var fills atomic.Int32
	var lanes sync.WaitGroup
	for range 8 {
		lanes.Go(func() { ensure(t, newStore(t, dir), on("a", "one"), func(*Draft) { fills.Add(1) }) })
	}
	lanes.Wait()
	if fills.Load() != 1 {
		t.Errorf("it was filled %d times", fills.Load())
	}
}

func TestAFailedFillLeavesNoLayer(t *testing.T) {
	s, broken := newStore(t, t.TempDir()), errors.New("broken")
	_, err := s.Ensure(t.Context(), on("a", "one"), func(d *Draft) error { return errors.Join(broken, SetTitle(d.Dir, "half")) })
	if !errors.Is(err, broken) || len(s.List()) != 0 {
		t.Errorf("got %v and %v", err, s.List())
	}
	s.Leftovers(func(path string) { t.Errorf("%s is left", path) })
}

func TestWhomALayerServes(t *testing.T) {
	s := newStore(t, t.TempDir())
	seed := ensure(t, s, on("ab", "bound"), plainly)
	ensure(t, s, on("ab", "portable"), func(d *Draft) { d.Portable = true })
	ensure(t, s, on("abc", "seeded"), func(d *Draft) { d.Portable, d.Seed = true, &seed })
	for content, want := range map[string][]string{
		"bound": {"ab", "abc", "abx"}, "portable": {"a", "ab", "abc", "abx", "z"}, "seeded": {"ab", "abc", "abx"}, "other": nil,
	} {
		var served []string
		for _, commit := range []string{"a", "ab", "abc", "abx", "z"} {
			if _, found := s.Find(on(commit, content)); found {
				served = append(served, commit)
			}
		}
		if !slices.Equal(served, want) {
			t.Errorf("%s serves %q", content, served)
		}
	}
	if earlier := s.Earlier(on("z", "new")); earlier != nil {
		t.Errorf("another history may start from %s", earlier.Name)
	}
	if earlier := s.Earlier(on("abcd", "new")); earlier == nil || earlier.madeOn() != "abc" {
		t.Errorf("a descendant starts from %v", earlier)
	}
}

func TestACircumstantialLayerServesItsCircumstanceAlone(t *testing.T) {
	s, need := newStore(t, t.TempDir()), on("a", "one")
	need.Circumstances = []string{"night", "offline"}
	ensure(t, s, need, func(d *Draft) { d.Circumstance = "offline" })
	_, same := s.Find(need)
	need.Circumstances = []string{"night", "online"}
	_, other := s.Find(need)
	if !same || other {
		t.Errorf("found for the same: %t, for another: %t", same, other)
	}
}

func TestAHeldLayerIsNotRemoved(t *testing.T) {
	s := newStore(t, t.TempDir())
	l := ensure(t, s, on("a", "one"), plainly)
	removed, err := s.Remove(l)
	if removed || err != nil || !l.InUse() {
		t.Fatalf("got %t, %v", removed, err)
	}
	s.Holds.Release()
	removed, err = s.Remove(l)
	if _, exists := s.Open(l.Name); !removed || err != nil || exists {
		t.Errorf("got %t, %v", removed, err)
	}
}

func TestShareLinksEqualFilesAndFollowsNoLink(t *testing.T) {
	dir := t.TempDir()
	write := func(name, text string, mode os.FileMode) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), mode))
	}
	long := strings.Repeat("x", 100<<10)
	for _, side := range []string{"old/", "new/"} {
		write(side+"same", long, 0o644)
		write(side+"locked/same", "text", 0o444)
		write(side+"differs at its end", long+side, 0o644)
		write(side+"python/source.py", "pass", 0o644)
		write(side+"python/__pycache__/source.pyc", "code", 0o644)
	}
	write("old/mode", "text", 0o644)
	write("new/mode", "text", 0o755)
	write("private/key", "guessed", 0o644)
	write("new/link/key", "guessed", 0o644)
	must(t, os.Symlink("../private", filepath.Join(dir, "old/link")))
	locked := filepath.Join(dir, "new/locked")
	must(t, os.Chmod(locked, 0o555))
	t.Cleanup(func() { must(t, os.Chmod(locked, 0o755)) })
	before, _ := os.Stat(locked)

	Share(filepath.Join(dir, "new"), filepath.Join(dir, "old"))

	for name, want := range map[string]bool{
		"same": true, "locked/same": true, "python/__pycache__/source.pyc": true,
		"differs at its end": false, "mode": false, "python/source.py": false, "link/key": false,
	} {
		ours, ourErr := os.Stat(filepath.Join(dir, "new", name))
		theirs, theirErr := os.Stat(filepath.Join(dir, "old", name))
		must(t, errors.Join(ourErr, theirErr))
		if os.SameFile(ours, theirs) != want {
			t.Errorf("%s is shared: %t", name, !want)
		}
	}
	if after, _ := os.Stat(locked); after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) {
		t.Errorf("the directory is now %v of %v", after.Mode(), after.ModTime())
	}
}
