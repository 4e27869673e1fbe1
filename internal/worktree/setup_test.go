package worktree

import (
	"os"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

// runSetup simulates a run of setup that writes tree into the worktree.
func runSetup(t testing.TB, w *Worktree, tree gittest.Files) {
	t.Helper()
	done, err := w.LendForSetup(t.Context(), -1, -1)
	check(t, err)
	gittest.Write(t, w.Path(), tree)
	done()
	hazards, err := w.Reclaim(t.Context())
	check(t, err)
	equal(t, "hazards", hazards, nil)
}

func TestWhatSetupChangedIsNotTheAgents(t *testing.T) {
	base := gittest.Files{".gitignore": "deps\n.env\n", "sum": "1\n", "old": "1", "tool": "1", "src/a": "1"}
	w := newLane(t, newRepo(t, base), gittest.Files{".env": "K=mask\n"})
	runSetup(t, w, gittest.Files{"sum": "2\n", "old": gittest.Gone, "tool": "-> sum", "gen/a": "1", "deps/x/a": "1", ".venv/.gitignore": "*\n", ".venv/a": "1"})
	ev := wantChanges(t, w)
	equal(t, "ignored", ev.Ignored, nil)
	equal(t, "unsaved", unsaved(t, w), "")

	runLane(t, w, gittest.Files{"src/a": "2", ".gitignore": "", ".venv/.gitignore": gittest.Gone})
	equal(t, "the first verdict stands", w.Unchanged(t.Context(), ev.Fingerprint), false)
	ev = wantChanges(t, w, "modified .gitignore", "modified src/a")
	equal(t, "the second verdict stands", w.Unchanged(t.Context(), ev.Fingerprint), true)
	check(t, w.Apply(t.Context(), ev.Tree, w.Repo))
	equal(t, "checkout", gittest.Read(t, w.Repo.Root), gittest.Files{".gitignore": "", "sum": "1\n", "old": "1", "tool": "1", "src/a": "2"})
	equal(t, "unsaved after Apply", unsaved(t, w), "")
}

func TestAFileOfSetupsThatTheAgentChangesIsTheAgents(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": "deps\n", "edited": "1", "reverted": "1", "deleted": "1", "remade": "1"}), nil)
	runSetup(t, w, gittest.Files{
		"edited": "2", "reverted": "2", "deleted": "2", "remade": gittest.Gone,
		"gen/edited": "2", "gen/deleted": "2", "gen/mode": "2", "deps/x/a": "2", "deps/x/b": "2",
	})
	info, err := os.Stat(w.Path() + "/edited")
	check(t, err)
	runLane(t, w, gittest.Files{
		"edited": "3", "reverted": "1", "deleted": gittest.Gone, "remade": "3",
		"gen/edited": "3", "gen/deleted": gittest.Gone, "deps/x/a": "patched", "deps/y/z/a": "3",
	})
	check(t, os.Chtimes(w.Path()+"/edited", time.Time{}, info.ModTime()))
	check(t, os.Chmod(w.Path()+"/gen/mode", 0o755))
	ev := wantChanges(t, w, "deleted deleted", "modified edited", "added gen/edited", "added gen/mode", "modified remade")
	equal(t, "ignored", ev.Ignored, []string{"deps/x/a", "deps/y/"})
}

func TestSetupAgainLeavesTheAgentsChangeAsItWas(t *testing.T) {
	outside := gittest.TempDir(t)
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": "*.log\n", "sum": "1", "lock": "1", "a": "1", "b": "1", "c": "1", "d/e": "1", "ci": "1"}), nil)
	runSetup(t, w, gittest.Files{"sum": "setup", "first": "setup"})
	runLane(t, w, gittest.Files{"lock": "agent", "a": "agent", "b": gittest.Gone, "c": "agent", "d/e": "agent", "new/f": "#!agent", "x.log": "agent"})
	before := evidence(t, w)

	runSetup(t, w, gittest.Files{
		"sum": "again", "lock": "again", "a": "1", "b": "again", "d": "-> " + outside, "new/f": gittest.Gone, "new/.gitignore": "*\n",
		"ci": "again", "second": "again", "y.log": "again",
	})
	equal(t, "evidence", *evidence(t, w), *before)
	equal(t, "withheld", gittest.Read(t, w.withheldDir()), gittest.Files{"second": "again"})
	equal(t, "worktree", gittest.Read(t, w.Path()), gittest.Files{
		".gitignore": "*.log\n", "lock": "agent", "a": "agent", "c": "agent", "d/e": "agent", "new/f": "#!agent", "x.log": "agent",
		"sum": "again", "first": "setup", "ci": "again", "y.log": "again",
	})
	equal(t, "outside", gittest.Read(t, outside), gittest.Files{})

	// The second setup may have run the agent's code, and nothing has judged what it wrote.
	equal(t, "what a commit takes", gittest.Git(t, w.Path(), "status", "--short"), " M a\n D b\n M c\n M d/e\n M lock\n?? first\n?? new/")
	runLane(t, w, gittest.Files{"ci": "agent", "second": "agent"})
	contains(t, gittest.Git(t, w.Path(), "status", "--short"), " M ci\n", "?? second")
}

func TestSetupThatIsKilled(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"sum": "1", "a": "1", "b": "1"}), nil)
	runLane(t, w, gittest.Files{"a": "agent"})
	done, err := w.LendForSetup(t.Context(), -1, -1)
	check(t, err)
	gittest.Write(t, w.Path(), gittest.Files{"sum": "half", "part": "half"})
	wantChanges(t, w, "modified a")

	// An hour after the kill, the person edits files before any command has recovered the lane.
	done()
	killed := time.Now().Add(-time.Hour)
	for _, name := range []string{w.hostPath(lentRecord), w.Path() + "/sum", w.Path() + "/part"} {
		check(t, os.Chtimes(name, time.Time{}, killed))
	}
	gittest.Write(t, w.Path(), gittest.Files{"a": "person", "b": "person"})
	_, err = w.Reclaim(t.Context())
	check(t, err)
	wantChanges(t, w, "modified a", "modified b")
	equal(t, "a", gittest.Read(t, w.Path())["a"], "person")

	runLane(t, w, gittest.Files{"c": "agent"})
	wantChanges(t, w, "modified a", "modified b", "added c")
}
