package worktree

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

func TestNothingHidesAChange(t *testing.T) {
	for name, tc := range map[string]struct {
		base, lane gittest.Files
		want       []string
	}{
		"a new ignore rule": {
			gittest.Files{".gitignore": "*.log\n"}, gittest.Files{".gitignore": "*\n", "x": "1", "d/.gitignore": "y\n.gitignore\n", "d/y": "1"},
			[]string{"modified .gitignore", "added d/.gitignore", "added d/y", "added x"},
		},
		"a star in a directory of the base": {
			gittest.Files{"d/a": "1"}, gittest.Files{"d/.gitignore": "*\n", "d/b": "1"}, []string{"added d/.gitignore", "added d/b"},
		},
		"a tracked file in an ignored directory": {
			gittest.Files{".gitignore": "out/\n", "out/a": "1"}, gittest.Files{"out/a": "2"}, []string{"modified out/a"},
		},
		"an exception to an ignore rule": {
			gittest.Files{".gitignore": "logs/*\n!logs/keep\n"}, gittest.Files{"logs/keep": "1"}, []string{"added logs/keep"},
		},
		"a list of what not to ignore": {
			gittest.Files{".gitignore": "*\n!*/\n!*.go\n"}, gittest.Files{"d/e/a.go": "1"}, []string{"added d/e/a.go"},
		},
		"a file named like an ignored directory": {
			gittest.Files{".gitignore": "out/\nbin/\n", "out/.gitignore": "x"}, gittest.Files{"out": "1", "bin": "-> out"},
			[]string{"added bin", "added out", "deleted out/.gitignore"},
		},
		"directories named like rule files": {
			gittest.Files{".gitignore": ".gitignore\n!.gitignore/\n", ".gitattributes": "* text\n"}, gittest.Files{".gitignore/a": "1", ".gitattributes/a": "1"},
			[]string{"deleted .gitattributes", "added .gitattributes/a", "deleted .gitignore", "added .gitignore/a"},
		},
		"new attributes": {
			gittest.Files{"a": "$Id$\n", "d/b": "1\n"},
			gittest.Files{".gitattributes": "a ident\nc eol=crlf\n", "a": "$Id: x $\n", "c": "1\n", "d/.gitattributes": "-> * eol=crlf", "d/b": "1\r\n2\n"},
			[]string{"added .gitattributes", "modified a", "added c", "added d/.gitattributes", "modified d/b"},
		},
		"types": {
			gittest.Files{"f": "x", "l": "-> x", "d/a": "1", "e/a": "1", "g": "1", "m": "-> x"},
			gittest.Files{"f": "-> x", "l": "x", "d": "-> e", "g/a": "1", "m": "-> y"},
			[]string{"added d", "deleted d/a", "modified f", "deleted g", "added g/a", "modified l", "modified m"},
		},
		"a rename": {gittest.Files{"a": "1"}, gittest.Files{"a": gittest.Gone, "b": "1"}, []string{"deleted a", "added b"}},
		"odd names": {
			gittest.Files{".gitignore": "x\n"}, gittest.Files{"-n": "1", ":x": "1", ":(top)x": "1", "a\nb": "1", "\xff": "1", "*": "1", `"q"`: "1", `\x`: "1", "x ": "1"}, //nolint:gocritic // the blank is the point
			[]string{`added "q"`, "added *", "added -n", "added :(top)x", "added :x", `added \x`, "added a\nb", "added x ", "added \xff"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLane(t, newRepo(t, tc.base), nil)
			equal(t, "hazards", runLane(t, w, tc.lane), nil)
			tree := wantChanges(t, w, tc.want...).Tree
			equal(t, "export", gittest.Read(t, export(t, w, tree)+"/work"), gittest.Read(t, w.Path()))
			check(t, w.Apply(t.Context(), tree, w.Repo))
			equal(t, "checkout", gittest.Read(t, w.Repo.Root), gittest.Read(t, w.Path()))
		})
	}
}

func TestTimestampsAndModes(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1", "b": "1"}), nil)
	a := w.Path() + "/a"
	info, err := os.Stat(a)
	check(t, err)
	wantChanges(t, w)
	check(t, errors.Join(os.WriteFile(a, []byte("2"), 0), os.Chtimes(a, time.Time{}, info.ModTime()), os.Chmod(w.Path()+"/b", 0o755)))
	wantChanges(t, w, "modified a", "modified b")
}

func TestOnlyTheBaseSaysHowFilesAreConverted(t *testing.T) {
	r := newRepo(t, gittest.Files{"d/.gitignore": "*.o\n"})
	home := gittest.TempDir(t)
	gittest.Write(t, home, gittest.Files{"git/attributes": "* text\n"})
	gittest.Write(t, r.CommonDir, gittest.Files{"info/attributes": "* text\n"})
	t.Setenv("XDG_CONFIG_HOME", home)
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{
		"crlf": "1\r\n", "a.o": "1", "d/a.o": "1",
		".cache/.gitignore": "# Made by a tool.\r\n*\r\n", ".cache/a": "1",
	})
	ev := wantChanges(t, w, "added a.o", "added crlf")
	equal(t, "unjudged", ev.Unjudged, []string{".cache"})
	equal(t, "export", gittest.Read(t, export(t, w, ev.Tree)+"/work"), gittest.Files{"d/.gitignore": "*.o\n", "crlf": "1\r\n", "a.o": "1"})
}

func TestLineEndings(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1\n", "b": "1\n", "crlf": "1\r\n"})
	gittest.Git(t, r.Root, "config", "core.autocrlf", "true")
	w := newLane(t, r, nil)
	equal(t, "files", gittest.Read(t, w.Path()), gittest.Files{"a": "1\r\n", "b": "1\r\n", "crlf": "1\r\n"})
	equal(t, "status", laneGit(t, w.Dir, "status", "--short"), "")
	runLane(t, w, gittest.Files{"a": "1\r\n2\r\n", "b": "1\n", "crlf": "1\r\n2\r\n"})
	ev := wantChanges(t, w, "modified a", "modified crlf")
	equal(t, "lines", []int{ev.Added, ev.Deleted}, []int{2, 0})
}

// Git itself always shows such a file as modified.
func TestFileCommittedBeforeItsAttribute(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1\r\n2\r\n"})
	gittest.Write(t, r.Root, gittest.Files{".gitattributes": "a text\n"})
	gittest.Git(t, r.Root, "add", ".gitattributes")
	gittest.Git(t, r.Root, "commit", "-m", "Attributes")
	w := newLane(t, r, nil)
	wantChanges(t, w)
	runLane(t, w, gittest.Files{"a": "1\r\ntwo\r\n"})
	check(t, w.Apply(t.Context(), evidence(t, w).Tree, r))
	equal(t, "a", gittest.Read(t, r.Root)["a"], "1\ntwo\n")
}

func TestEvidenceOfALiveLane(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1", "b": "1", ".gitignore": "x\n"}), nil)
	check(t, w.Lend(-1, -1))
	gittest.Write(t, w.Path(), gittest.Files{"a": gittest.FIFO, "d/.git/config": "", "GIT~1": "1", ".gitmodules": "-> a", "e/.gitignore": gittest.FIFO})
	before := gittest.Read(t, w.Path())
	wantChanges(t, w, "added .gitmodules", "added GIT~1", "deleted a", "added d/.git")
	equal(t, "the worktree", gittest.Read(t, w.Path()), before)

	outside := gittest.TempDir(t)
	gittest.Write(t, outside, gittest.Files{"b": "outside"})
	var readers errgroup.Group
	for range 3 {
		readers.Go(func() error {
			for range 10 {
				ev, err := w.Evidence(t.Context())
				var patch strings.Builder
				if err == nil {
					err = w.Diff(t.Context(), ev.Tree, &patch, false)
				}
				if err != nil || strings.Contains(patch.String(), "+outside") {
					return fmt.Errorf("%w\n%s", err, &patch)
				}
			}
			return nil
		})
	}
	done := make(chan error)
	go func() { done <- readers.Wait() }()
	states := []gittest.Files{{"b": "2"}, {"b": gittest.FIFO}, {"b": "3"}, {"b": "-> " + outside + "/b"}, {"b/b": "1"}, {"b": "-> " + outside}, {"b": "-> b"}}
	for i := 0; ; i++ {
		select {
		case err := <-done:
			check(t, err)
			return
		default:
			gittest.Write(t, w.Path(), states[i%len(states)])
		}
	}
}

func TestALinkInAFilesPlaceMeansItWasReplaced(t *testing.T) {
	dir := gittest.TempDir(t)
	gittest.Write(t, dir, gittest.Files{"out": "-> /", "loop": "-> loop"})
	root, err := os.OpenRoot(dir)
	check(t, err)
	defer root.Close()
	for _, name := range []string{"out", "loop"} {
		_, err := fileio.OpenRegular(root, name)
		equal(t, fmt.Sprint(err), fileio.IsReplaced(err), true)
	}
}

func TestUnreadableFilesHideNothing(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), nil)
	check(t, w.Lend(-1, -1))
	gittest.Write(t, w.Path(), gittest.Files{"a": "2", "d/b": "1", "d/e/.git": "gitdir: x"})
	for _, name := range []string{"a", "d/e", "d"} {
		check(t, os.Chmod(filepath.Join(w.Path(), name), 0))
	}
	if _, err := w.Evidence(t.Context()); os.Geteuid() != 0 && !errors.Is(err, syscall.EACCES) {
		t.Errorf("got %v, want a refusal to read", err)
	}
	check(t, os.Chmod(w.Path(), 0))
	hazards, err := w.Reclaim(t.Context())
	check(t, err)
	wantHazards(t, hazards, "fails d/e/.git")
	wantChanges(t, w, "modified a", "added d/b")
}

func TestLimits(t *testing.T) {
	prereq.Slow(t)
	w := newLane(t, newRepo(t, gittest.Files{"a": "1", ".gitignore": "ignored\n"}), nil)
	tooLarge := func(limit string) {
		t.Helper()
		_, err := w.Evidence(t.Context())
		if !errors.Is(err, ErrTooLarge) {
			t.Fatalf("got %v, want ErrTooLarge", err)
		}
		contains(t, err.Error(), limit)
		contains(t, unsaved(t, w), limit)
	}
	gittest.Write(t, w.Path(), gittest.Files{"ignored": "", "b": ""})
	for _, name := range []string{"a", "b", "ignored"} {
		check(t, os.Truncate(filepath.Join(w.Path(), name), maxBytes/2+1))
	}
	tooLarge("2 GiB")
	gittest.Write(t, w.Path(), gittest.Files{"a": "1", "b": gittest.Gone})
	wantChanges(t, w)

	gittest.Write(t, w.Path(), gittest.Files{strings.Repeat("d/", fileio.MaxDepth) + "a": "1"})
	tooLarge("100 levels")
	gittest.Write(t, w.Path(), gittest.Files{"d": gittest.Gone})

	for i := range maxPaths + 1 {
		first := fmt.Sprint(w.Path(), "/", i-i%1000)
		if i%1000 == 0 {
			check(t, os.WriteFile(first, nil, 0o644))
		} else {
			check(t, os.Link(first, fmt.Sprint(w.Path(), "/", i)))
		}
	}
	tooLarge("100000 paths")
}

func TestDiffIsAPatch(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1\n", "bin": "\x00\x01", "old": "moves\n"}), nil)
	runLane(t, w, gittest.Files{"a": "#!2\n", "bin": "\x00\x02", "old": gittest.Gone, "new": "moves\n", ".gitattributes": "* -diff\n"})
	tree := evidence(t, w).Tree
	var plain, colored strings.Builder
	check(t, errors.Join(w.Diff(t.Context(), tree, &plain, false), w.Diff(t.Context(), tree, &colored, true)))
	contains(t, plain.String(), "+#!2\n", "rename to new")
	contains(t, colored.String(), "\x1b[")

	dir := gittest.TempDir(t)
	gittest.Write(t, dir, gittest.Files{"patch": plain.String()})
	gittest.Git(t, w.Repo.Root, "apply", dir+"/patch")
	equal(t, "checkout", gittest.Read(t, w.Repo.Root), gittest.Read(t, w.Path()))
}

func TestAnyChangeSurvivesExportAndApply(t *testing.T) {
	prereq.Slow(t)
	name := rapid.Custom(func(t *rapid.T) string {
		part := rapid.SampledFrom([]string{"a", "b", "A", "a.b", "-x", ":y", "n\nl", "\xff", "s p", "*", ".gitattributes", ".lfsconfig"})
		return strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), "/")
	})
	content := rapid.SampledFrom([]string{"", "1\n", "2\n", "1\r\n", "\x00\x01", "#!1\n", "#!2\n", "-> a", "-> ../..", "-> /", gittest.Gone})
	trees := rapid.MapOfN(name, content, 2, 10)
	for seed := range 20 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newLane(t, newRepo(t, trees.Example(2*seed)), nil)
			change := trees.Example(2*seed + 1)
			maps.Copy(change, gittest.Files{"always": "1"})
			runLane(t, w, change)
			tree := evidence(t, w).Tree
			equal(t, "export", gittest.Read(t, export(t, w, tree)+"/work"), gittest.Read(t, w.Path()))
			check(t, w.Apply(t.Context(), tree, w.Repo))
			equal(t, "checkout", gittest.Read(t, w.Repo.Root), gittest.Read(t, w.Path()))
			gittest.Git(t, w.Repo.Root, "add", "--all")
			equal(t, "the tree that git makes", gittest.Git(t, w.Repo.Root, "write-tree"), tree)
		})
	}
}
