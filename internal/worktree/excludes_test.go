package worktree

import (
	"os"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestThePersonsIgnoreRulesCount(t *testing.T) {
	// Each file overrules the one before it, and is saved in an awkward way.
	const global = "\ufeff*.tmp\r\n# A private note.\r\n!scratch/\r\n*.bak"
	for name, configure := range map[string]func(t *testing.T, r *gitrepo.Repo, home string){
		"the default file": func(t *testing.T, _ *gitrepo.Repo, home string) {
			gittest.Write(t, home, gittest.Files{".config/git/ignore": global})
		},
		"XDG_CONFIG_HOME": func(t *testing.T, _ *gitrepo.Repo, home string) {
			t.Setenv("XDG_CONFIG_HOME", home+"/xdg")
			gittest.Write(t, home, gittest.Files{"xdg/git/ignore": global, ".config/git/ignore": "plain\n"})
		},
		"core.excludesFile": func(t *testing.T, r *gitrepo.Repo, home string) {
			gittest.Git(t, r.Root, "config", "core.excludesFile", "~/link")
			gittest.Write(t, home, gittest.Files{"link": "-> rules", "rules": global, ".config/git/ignore": "plain\n"})
		},
		"a relative core.excludesFile": func(t *testing.T, r *gitrepo.Repo, _ string) {
			gittest.Git(t, r.Root, "config", "core.excludesFile", "rules")
			gittest.Commit(t, r.Root, gittest.Files{"rules": global})
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := gittest.TempDir(t)
			t.Setenv("HOME", home)
			t.Setenv("XDG_CONFIG_HOME", "")
			r := newRepo(t, gittest.Files{".gitignore": "!wanted.local\n", "tracked.tmp": "1"})
			gittest.Write(t, r.CommonDir, gittest.Files{"info/exclude": "\ufeffscratch/\r\n!wanted.tmp\r\n*.local"})
			configure(t, r, home)
			w := newLane(t, r, gittest.Files{".env": "K=mask\n"})

			runLane(t, w, gittest.Files{
				"scratch/a": "1", "a.tmp": "1", "a.bak": "1", "a.local": "1",
				"wanted.tmp": "1", "wanted.local": "1", "plain": "1", "tracked.tmp": "2",
			})
			const status = " M tracked.tmp\n?? plain\n?? wanted.local\n?? wanted.tmp"
			equal(t, "the person's status", gittest.Git(t, w.Path(), "status", "--short"), status)
			gittest.Write(t, r.CommonDir, gittest.Files{"info/exclude": "plain\n"}) // too late
			equal(t, "the lane's status", laneGit(t, w.Dir, "-c", "core.excludesFile=", "status", "--short"), status)
			ev := wantChanges(t, w, "added plain", "modified tracked.tmp", "added wanted.local", "added wanted.tmp")
			equal(t, "ignored", ev.Ignored, []string{"a.bak", "a.local", "a.tmp", "scratch/"})
			equal(t, "what the lane can read", gittest.Read(t, w.GitDir()+"/info")["exclude"], "*.tmp\n!scratch/\n*.bak\nscratch/\n!wanted.tmp\n*.local\n/.env\n")
		})
	}
}

func TestARemadeLaneKeepsThePersonsRules(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	gittest.Write(t, r.CommonDir, gittest.Files{"info/exclude": "early\n"})
	w := newLane(t, r, nil)
	gittest.Write(t, r.CommonDir, gittest.Files{"info/exclude": "late\n"})
	check(t, w.Recreate(t.Context(), nil))
	runLane(t, w, gittest.Files{"early": "1", "late": "1"})
	wantChanges(t, w, "added late")
}

func TestALaneOfTheFirstReleaseKeepsItsChange(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": "deps\n", "a": "1"}), nil)
	base, err := w.loadBaseline()
	check(t, err)
	check(t, w.storeRecord(baselineRecord, struct {
		Files                       map[string]baselineFile
		Dirs                        map[string]bool
		Masked, Ignores, Attributes map[string][]byte
	}{base.Files, base.Dirs, base.Masked, base.Ignores, base.Attributes}))

	// The lane's setup made deps, but there is no record of that.
	runLane(t, w, gittest.Files{"deps/x": "1", ".gitignore": "", "a": "2"})
	equal(t, "ignored", wantChanges(t, w, "modified .gitignore", "modified a").Ignored, []string{"deps/"})
	runSetup(t, w, gittest.Files{"sum": "1"})
	wantChanges(t, w, "modified .gitignore", "modified a")
}

func TestBringToHeedsNoIgnoreRule(t *testing.T) {
	r := newRepo(t, gittest.Files{".gitignore": "build\n"})
	gittest.Commit(t, r.Root, gittest.Files{"src/build/plan.go": "1", "notes.tmp": "1"})
	tree := gittest.Git(t, r.Root, "rev-parse", "HEAD^{tree}")
	gittest.Git(t, r.Root, "reset", "--hard", "HEAD^")
	check(t, os.WriteFile(r.CommonDir+"/info/exclude", []byte("*.tmp\n"), 0o644))

	w := newLane(t, r, nil)
	ev, _, err := w.BringTo(t.Context(), tree)
	check(t, err)
	equal(t, "the tree", ev.Tree, tree)
	runLane(t, w, gittest.Files{"src/build/out.o": "1"})
	equal(t, "ignored", wantChanges(t, w, "added notes.tmp", "added src/build/plan.go").Ignored, []string{"src/build/out.o"})
}
