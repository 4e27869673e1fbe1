package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// changedOnly fails the test unless the lane completed with exactly these paths.
func (w *world) changedOnly(r report, paths ...string) report {
	w.t.Helper()
	if w.completed(r); !slices.Equal(r.Changed, paths) || r.Stale {
		w.t.Fatalf("want a change to %q\n%s", paths, r)
	}
	return r
}

func TestSetupsChangesAreNotTheAgents(t *testing.T) {
	w := newWorld(t, "go.work.sum", "old\n", "obsolete", "x\n", ".laneward/project.json",
		`{"version": 1, "setup": [["sh", "-ec", "echo new > go.work.sum; echo made > generated; rm -f obsolete"]]}`)
	w.changedOnly(w.run("reader", "grep new go.work.sum", "--read-only"))
	first := w.changedOnly(w.run("first", "grep made generated; echo agent > src/a.txt", "--own", "src"), "src/a.txt")
	if patch := w.ok("diff", "first"); strings.Count(patch, "diff --git") != 1 {
		t.Error(patch)
	}
	w.changedOnly(w.run("second", "grep agent src/a.txt; touch src/b.txt", "--own", "src", "--after", "first"), "src/b.txt")
	w.failed(w.run("editor", "echo more >> go.work.sum", "--own", "src"), lane.KindOwnership, "go.work.sum is outside")

	file := filepath.Join(t.TempDir(), "bundle")
	w.ok("bundle", "first", "-o", file)
	w.contains(w.ok("replay", file, "--json"), first.Tree)

	w.ok("apply", "first")
	if status := w.git("status", "--short"); strings.TrimSpace(status) != "M src/a.txt" {
		t.Error(status)
	}
	w.ok("rm", "reader")
}

func TestSetupThatIsKilledOrRunsAgain(t *testing.T) {
	setup := func(script string) string { return `{"version": 1, "setup": [["sh", "-ec", "` + script + `"]]}` }
	w := newWorld(t, "lock", "old\n", ".laneward/project.json", `{"version": 1}`)
	r := w.changedOnly(w.run("a", "echo agent | tee src/a.txt src/b.txt", "--own", "src"), "src/a.txt", "src/b.txt")

	// It waits only in the worktree, where src/b.txt is, and not where it fetches dependencies.
	w.write(".laneward/project.json", setup("echo half | tee lock src/a.txt; if test -e src/b.txt; then rm src/b.txt; touch waiting; sleep 600; fi"))
	p := w.background("run", "a", "--", "true")
	w.eventually("setup is under way", func() bool { return exists(r.Worktree, "waiting") })
	if err := p.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	p.wait()

	w.write(".laneward/project.json", setup("echo half > part; test ! -e src/b.txt"))
	if r := w.failed(w.run("a", "true"), lane.KindSetup, "exited with code 1"); len(r.Reasons) != 1 {
		t.Error(r)
	}
	w.write(".laneward/project.json", setup("echo new > lock"))
	if again := w.completed(w.run("a", "grep agent src/a.txt")); again.Tree != r.Tree {
		t.Error(again)
	}
}

func TestAMigrationsChangesAreNotTheAgents(t *testing.T) {
	w := newWorld(t, "schema.sql", "old\n", ".laneward/project.json",
		`{"version": 1, "database": {"migrate": ["sh", "-c", "echo dumped > schema.sql"]}}`)
	w.changedOnly(w.run("a", "grep dumped schema.sql; echo agent > src/a.txt", "--own", "src"), "src/a.txt")
}

func TestIgnoreRulesOfThePersonAndOfTheLane(t *testing.T) {
	w := newWorld(t, ".gitignore", "build\n")
	w.write(".git/info/exclude", "scratch/\n")
	r := w.run("a", `mkdir scratch src/build; touch scratch/notes src/build/plan.go; test -z "$(git status --short)"`, "--own", "src")
	w.contains(w.changedOnly(r).stdout, `"scratch/"`, `"src/build/"`)

	r = w.changedOnly(w.run("a", "echo '!build' > src/.gitignore"), "src/.gitignore", "src/build/plan.go")
	w.ok("apply", "a")
	w.git("add", "-A")
	if tree := w.git("write-tree"); tree != r.Tree {
		t.Errorf("applying gave tree %s, and %s was judged", tree, r.Tree)
	}
}

func TestMergingALaneKeepsTheRealEnvFile(t *testing.T) {
	const secret = "API_KEY=made-up-value-1234\n"
	w := newWorld(t, ".gitignore", ".env\nlocal.properties\n")
	w.write(".env", secret, "local.properties", "mine\n")
	r := w.run("a", ": > .gitignore; echo MORE=1 >> .env; echo lane > local.properties", "--own", ".gitignore", "--own", "local.properties")
	w.changedOnly(r, ".gitignore", "local.properties")
	w.contains(r.stderr, "local.properties would overwrite")
	w.changedOnly(w.run("a", "grep API_KEY= .env && grep MORE=1 .env && grep lane local.properties"), ".gitignore", "local.properties")
	w.contains(w.ok("diff", "a"), "+lane")

	w.git("-C", r.Worktree, "stash", "-q")
	w.git("-C", r.Worktree, "stash", "pop", "-q")
	w.git("-C", r.Worktree, "reset", "-q")
	w.git("-C", r.Worktree, "add", "-A")
	w.git("-C", r.Worktree, "commit", "-qm", "The lane's work")
	w.git("merge", "-q", "lane/a")
	if got := w.read(w.repo, ".gitignore") + w.read(w.repo, ".env") + w.read(w.repo, "local.properties"); got != secret+"mine\n" {
		t.Errorf("the checkout holds %q", got)
	}
}
