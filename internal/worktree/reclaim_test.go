package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

func wantHazards(t *testing.T, hazards []Hazard, want ...string) {
	t.Helper()
	var got []string
	for _, h := range hazards {
		got = append(got, map[bool]string{true: "fails ", false: "notes "}[h.Fails]+h.Path)
		if h.Why == "" || h.MovedTo != "" && !fileio.Exists(h.MovedTo) {
			t.Errorf("incomplete: %+v", h)
		}
	}
	equal(t, "hazards", got, want)
}

func TestHazards(t *testing.T) {
	prereq.Slow(t)
	const head = "ref: refs/heads/main\n"
	for name, tc := range map[string]struct {
		hooksPath  string
		base, lane gittest.Files
		want       []string
	}{
		"nested .git": {
			lane: gittest.Files{"a/.git/HEAD": head, "b/.git": "gitdir: ../a", "c/.GiT": "-> x", ".GIT/x": "", "d/.git": gittest.FIFO},
			want: []string{"fails .GIT", "fails a/.git", "fails b/.git", "fails c/.GiT", "fails d/.git"},
		},
		"only the base's ignored directories excuse one": {
			base: gittest.Files{".gitignore": "deps/\n.git\n"},
			lane: gittest.Files{"deps/x/.git/HEAD": head, "deps/bare/HEAD": head, "deps/bare/commondir": "x", "src/.git": "x"},
			want: []string{"notes deps/bare", "notes deps/x/.git", "fails src/.git"},
		},
		"a new git directory": {
			lane: gittest.Files{"a/HEAD": head, "a/objects": "-> x", "a/refs/x": "", "a/.gitignore": "*"},
			want: []string{"fails a"},
		},
		"the worktree itself as a git directory": {
			base: gittest.Files{"config": "1", "refs/a": "1"}, lane: gittest.Files{"HEAD": head, "config": "2", "objects/a": ""},
			want: []string{"fails HEAD", "fails config", "fails objects"},
		},
		"a git directory of the base, left alone": {base: gittest.Files{"t/HEAD": head, "t/objects/a": "", "t/refs/a": "", "t/config": "1"}},
		"a git directory of the base, changed": {
			base: gittest.Files{"t/HEAD": head, "t/objects/a": "", "t/refs/a": "", "t/config": "1"}, lane: gittest.Files{"t/config": "2", "t/hooks/a": "#!"},
			want: []string{"fails t/config", "fails t/hooks"},
		},
		"names that git refuses": {
			base: gittest.Files{".gitmodules": "", "a~": "1"}, lane: gittest.Files{"GIT~1/git~1": "", ".git ": "", ".gitmodules": "-> x", `a\.git`: ""}, //nolint:gocritic // the blank is the point
			want: []string{"fails .git ", "fails .gitmodules", "fails GIT~1", `fails a\.git`},
		},
		"too deep to check": {
			lane: gittest.Files{strings.Repeat("d/", fileio.MaxDepth+5) + ".git": ""},
			want: []string{"fails " + strings.Repeat("d/", fileio.MaxDepth) + "d"},
		},
		"hooks left alone": {hooksPath: "h", base: gittest.Files{"h/a": "#!1", "h/l": "-> ../s", "s": "#!1"}},
		"hooks": {
			hooksPath: "./h/", base: gittest.Files{".gitignore": "c\n", "h/a": "#!1", "h/b": "#!1"}, lane: gittest.Files{"h/a": "#!2", "h/b": gittest.Gone, "h/c": "#!1"},
			want: []string{"fails h/a", "fails h/b", "fails h/c"},
		},
		"hooks that ignore themselves": {
			hooksPath: ".husky/_", base: gittest.Files{".husky/pre-commit": "1"}, lane: gittest.Files{".husky/_/.gitignore": "*", ".husky/_/pre-commit": "#!"},
			want: []string{"fails .husky/_"},
		},
		"a new symlink on the way to the hooks": {
			hooksPath: "a/h", base: gittest.Files{"a/h/x": "#!1", "b/h/x": "#!2"}, lane: gittest.Files{"a": "-> b"}, want: []string{"fails a"},
		},
		"a changed symlink on the way to the hooks": {
			hooksPath: "h", base: gittest.Files{"h": "-> t/h", "t/h/x": "#!1"}, lane: gittest.Files{"h": "-> /tmp", "t/h/x": "#!2"},
			want: []string{"fails h", "fails t/h/x"},
		},
		"the script that a hook links to": {
			hooksPath: "h", base: gittest.Files{"h/a": "-> ../s", "h/loop": "-> loop", "s": "#!1"}, lane: gittest.Files{"s": "#!2"}, want: []string{"fails s"},
		},
		"hooks by a way round": {hooksPath: "../work/h", lane: gittest.Files{"h/a": "#!"}, want: []string{"fails h"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, tc.base)
			if tc.hooksPath != "" {
				gittest.Git(t, r.Root, "config", "core.hooksPath", tc.hooksPath)
			}
			w := newLane(t, r, nil)
			wantHazards(t, runLane(t, w, tc.lane), tc.want...)
			equal(t, "the worktree", gittest.Read(t, w.Path()), gittest.Read(t, r.Root))
			equal(t, "the person's status", gittest.Git(t, w.Path(), "status", "-sb"), "## lane/one")
			wantChanges(t, w)
			equal(t, "Unsaved names what is aside", strings.Contains(unsaved(t, w), w.quarantineDir()), len(tc.want) > 0)
			wantHazards(t, runLane(t, w, nil))
		})
	}
}

func TestAFIFODeletesWhatItReplaces(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1", "d/a": "1"}), nil)
	wantHazards(t, runLane(t, w, gittest.Files{"a": gittest.FIFO, "b": gittest.FIFO, "d": gittest.FIFO}), "notes a", "notes b", "notes d")
	equal(t, "files", gittest.Read(t, w.Path()), gittest.Files{})
	wantChanges(t, w, "deleted a", "deleted d/a")
}

func TestWhatIsNoHazard(t *testing.T) {
	r := newRepo(t, gittest.Files{".gitignore": "tmp/\n"})
	gittest.Git(t, r.Root, "config", "core.hooksPath", r.Root+"/h")
	w := newLane(t, r, nil)
	wantHazards(t, runLane(t, w, gittest.Files{"tmp/pipe": gittest.FIFO, "tmp/git~1": "", "h/a": "#!", ".github/a~": "", "d/HEAD": "", "d/refs/a": ""}))
	wantChanges(t, w, "added .github/a~", "added d/HEAD", "added d/refs/a", "added h/a")
}

func TestPlantedConfigNeverRuns(t *testing.T) {
	for _, where := range []string{"nested", "."} {
		t.Run(where, func(t *testing.T) {
			w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), nil)
			script, hasRun := detectorScript(t)
			check(t, w.Lend(-1, -1))
			planted := filepath.Join(w.Path(), where)
			gittest.Git(t, w.Path(), "init", where)
			gittest.Git(t, w.Path(), "init", "--bare", where+"/.git/inner")
			gittest.Git(t, planted, "config", "core.fsmonitor", script)
			evidence(t, w)
			unsaved(t, w)
			equal(t, "Laneward ran it", hasRun(), false)
			gittest.Git(t, planted, "status")
			equal(t, "ordinary git runs it", hasRun(), true)

			hazards, err := w.Reclaim(t.Context())
			check(t, err)
			wantHazards(t, hazards, "fails "+path.Join(where, ".git"))
			equal(t, "the git directory there", gittest.Git(t, planted, "rev-parse", "--absolute-git-dir"), w.adminDir())
			for _, dir := range []string{"..", ".", "inner"} {
				if out, err := gittest.TryGit(filepath.Join(hazards[0].MovedTo, dir), "rev-parse", "--git-dir"); err == nil {
					t.Errorf("what is aside is still a repository: %s", out)
				}
			}
		})
	}
}

func TestLendAndReclaim(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), nil)
	pointer := filepath.Join(w.Path(), ".git")
	reclaim := func(want ...string) {
		t.Helper()
		again := *w // as another process has it
		hazards, err := again.Reclaim(t.Context())
		check(t, err)
		wantHazards(t, hazards, want...)
		equal(t, "lent", w.IsLent(), false)
		equal(t, "status", gittest.Git(t, w.Path(), "status", "-sb"), "## lane/one")
	}
	reclaim()

	check(t, w.Lend(-1, -1))
	equal(t, "lent", w.IsLent(), true)
	entries, err := os.ReadDir(pointer)
	check(t, err)
	equal(t, "entries in .git", len(entries), 0)
	if _, err := gittest.TryGit(w.Path(), "status"); err == nil {
		t.Error("the person's git works in a lent worktree")
	}
	if w.Lend(-1, -1) == nil {
		t.Error("a worktree was lent twice")
	}
	gittest.Git(t, w.Repo.Root, "worktree", "prune")
	reclaim()
	reclaim()

	outside := gittest.TempDir(t)
	for _, replacement := range []string{gittest.Gone, "gitdir: /elsewhere", "-> " + outside} {
		check(t, w.Lend(-1, -1))
		gittest.Write(t, w.Path(), gittest.Files{".git": replacement})
		reclaim("fails .git")
	}

	// A crash in Lend, before and after it took the pointer.
	gittest.Write(t, w.hostPath(""), gittest.Files{lentRecord: ""})
	reclaim()
	gittest.Write(t, w.Dir, gittest.Files{"host/" + lentRecord: "", "work/.git": gittest.Gone})
	reclaim()
}

func TestRootLendsToAnotherUser(t *testing.T) {
	needRoot(t)
	outside := gittest.TempDir(t)
	gittest.Write(t, outside, gittest.Files{"a": "1"})
	w := newLane(t, newRepo(t, gittest.Files{"d/a": "#!1", "link": "-> " + outside}), nil)
	owners := func() (uids []uint32) {
		for _, name := range []string{w.Path(), w.Path() + "/d/a", w.Path() + "/link", w.GitDir(), w.packDir(), outside, outside + "/a"} {
			var stat syscall.Stat_t
			check(t, syscall.Lstat(name, &stat))
			uids = append(uids, stat.Uid)
		}
		return uids
	}
	check(t, w.Lend(4242, 4242))
	equal(t, "owners while lent", owners(), []uint32{4242, 4242, 4242, 4242, 0, 0, 0})
	check(t, os.Chmod(w.Path()+"/d/a", 0o755|fs.ModeSetuid|fs.ModeSetgid))
	_, reclaimErr := w.Reclaim(t.Context())
	info, err := os.Stat(w.Path() + "/d/a")
	check(t, errors.Join(reclaimErr, err))
	equal(t, "owners afterwards", owners(), make([]uint32, 7))
	equal(t, "mode", info.Mode(), 0o755)
}
