package worktree

import (
	"os"
	"testing"
	"time"
)

// setUp is a run of setup in which it writes tree.
func setUp(t testing.TB, w *Worktree, tree files) {
	t.Helper()
	done, err := w.LendForSetup(t.Context(), -1, -1)
	check(t, err)
	write(t, w.Path(), tree)
	done()
	hazards, err := w.Reclaim(t.Context())
	check(t, err)
	equal(t, "hazards", hazards, nil)
}

func TestWhatSetupChangedIsNotTheAgents(t *testing.T) {
	base := files{".gitignore": "deps\n.env\n", "sum": "1\n", "old": "1", "tool": "1", "src/a": "1"}
	w := newLane(t, newRepo(t, base), files{".env": "K=mask\n"})
	setUp(t, w, files{"sum": "2\n", "old": gone, "tool": "-> sum", "gen/a": "1", "deps/x/a": "1", ".venv/.gitignore": "*\n", ".venv/a": "1"})
	ev := wantChanges(t, w)
	equal(t, "ignored", ev.Ignored, nil)
	equal(t, "unsaved", unsaved(t, w), "")

	attempt(t, w, files{"src/a": "2", ".gitignore": "", ".venv/.gitignore": gone})
	equal(t, "the first verdict stands", w.Unchanged(t.Context(), ev.Fingerprint), false)
	ev = wantChanges(t, w, "modified .gitignore", "modified src/a")
	equal(t, "the second verdict stands", w.Unchanged(t.Context(), ev.Fingerprint), true)
	check(t, w.Apply(t.Context(), ev.Tree, w.Repo))
	equal(t, "checkout", read(t, w.Repo.Root), files{".gitignore": "", "sum": "1\n", "old": "1", "tool": "1", "src/a": "2"})
	equal(t, "unsaved after Apply", unsaved(t, w), "")
}

func TestAFileOfSetupsThatTheAgentChangesIsTheAgents(t *testing.T) {
	w := newLane(t, newRepo(t, files{".gitignore": "deps\n", "edited": "1", "reverted": "1", "deleted": "1", "remade": "1"}), nil)
	setUp(t, w, files{
		"edited": "2", "reverted": "2", "deleted": "2", "remade": gone,
		"gen/edited": "2", "gen/deleted": "2", "gen/mode": "2", "deps/x/a": "2", "deps/x/b": "2",
	})
	info, err := os.Stat(w.Path() + "/edited")
	check(t, err)
	attempt(t, w, files{
		"edited": "3", "reverted": "1", "deleted": gone, "remade": "3",
		"gen/edited": "3", "gen/deleted": gone, "deps/x/a": "patched", "deps/y/z/a": "3",
	})
	check(t, os.Chtimes(w.Path()+"/edited", time.Time{}, info.ModTime()))
	check(t, os.Chmod(w.Path()+"/gen/mode", 0o755))
	ev := wantChanges(t, w, "deleted deleted", "modified edited", "added gen/edited", "added gen/mode", "modified remade")
	equal(t, "ignored", ev.Ignored, []string{"deps/x/a", "deps/y/"})
	names, err := w.IgnoredFiles(t.Context())
	check(t, err)
	equal(t, "ignored files", names, []string{"deps/x/a", "deps/y/z/a"})
}

func TestSetupAgainLeavesTheAgentsChangeAsItWas(t *testing.T) {
	outside := tempDir(t)
	w := newLane(t, newRepo(t, files{".gitignore": "*.log\n", "sum": "1", "lock": "1", "a": "1", "b": "1", "c": "1", "d/e": "1", "ci": "1"}), nil)
	setUp(t, w, files{"sum": "setup", "first": "setup"})
	attempt(t, w, files{"lock": "agent", "a": "agent", "b": gone, "c": "agent", "d/e": "agent", "new/f": "#!agent", "x.log": "agent"})
	before := evidence(t, w)

	setUp(t, w, files{
		"sum": "again", "lock": "again", "a": "1", "b": "again", "d": "-> " + outside, "new/f": gone, "new/.gitignore": "*\n",
		"ci": "again", "second": "again", "y.log": "again",
	})
	equal(t, "evidence", *evidence(t, w), *before)
	equal(t, "worktree", read(t, w.Path()), files{
		".gitignore": "*.log\n", "lock": "agent", "a": "agent", "c": "agent", "d/e": "agent", "new/f": "#!agent", "x.log": "agent",
		"sum": "again", "first": "setup", "ci": "again", "second": "again", "y.log": "again",
	})
	equal(t, "outside", read(t, outside), files{})

	// The second setup may have run the agent's code, and nothing has judged what it wrote.
	equal(t, "what a commit takes", run(t, w.Path(), "status", "--short"), " M a\n D b\n M c\n M d/e\n M lock\n?? first\n?? new/")
	attempt(t, w, files{"ci": "agent", "second": "agent"})
	contains(t, run(t, w.Path(), "status", "--short"), " M ci\n", "?? second")
}

func TestSetupThatIsKilled(t *testing.T) {
	w := newLane(t, newRepo(t, files{"sum": "1", "a": "1", "b": "1"}), nil)
	attempt(t, w, files{"a": "agent"})
	done, err := w.LendForSetup(t.Context(), -1, -1)
	check(t, err)
	write(t, w.Path(), files{"sum": "half", "part": "half"})
	wantChanges(t, w, "modified a")

	// An hour after the kill, the person edits files before any command has recovered the lane.
	done()
	killed := time.Now().Add(-time.Hour)
	for _, name := range []string{w.host(lentRecord), w.Path() + "/sum", w.Path() + "/part"} {
		check(t, os.Chtimes(name, time.Time{}, killed))
	}
	write(t, w.Path(), files{"a": "person", "b": "person"})
	_, err = w.Reclaim(t.Context())
	check(t, err)
	wantChanges(t, w, "modified a", "modified b")
	equal(t, "a", read(t, w.Path())["a"], "person")

	attempt(t, w, files{"c": "agent"})
	wantChanges(t, w, "modified a", "modified b", "added c")
}
