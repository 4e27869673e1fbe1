package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// These tests do to a lane's files what a power cut does. test/vm cuts the power for real.

// emptyFiles leaves every file beneath the paths empty, and with the time that it had.
func (w *world) emptyFiles(paths ...string) {
	w.t.Helper()
	for _, path := range paths {
		check(w.t, filepath.WalkDir(path, func(name string, e fs.DirEntry, err error) error {
			if err != nil || !e.Type().IsRegular() {
				return err
			}
			info, err := e.Info()
			check(w.t, err)
			w.noError(os.Chmod(name, 0o600), os.Truncate(name, 0), os.Chmod(name, info.Mode()), os.Chtimes(name, info.ModTime(), info.ModTime()))
			return nil
		}))
	}
}

// rebootAfter makes the lane's record that of an earlier boot. If the host was so
// busy that the lane was flushed, it also takes that back.
func (w *world) rebootAfter(id string) {
	w.t.Helper()
	s := w.store()
	defer s.Close()
	l, err := s.Get(w.t.Context(), id)
	check(w.t, err)
	if boot := strings.TrimSpace(w.read("/proc/sys/kernel/random/boot_id")); l.Boot != boot {
		w.t.Fatalf("the lane was written in boot %q, not %q", l.Boot, boot)
	}
	l.Boot = "an earlier boot"
	if l.Unflushed.IsZero() {
		l.Unflushed = l.Created
	}
	check(w.t, s.Put(w.t.Context(), l))
}

const editsAndAdds = "echo edited > src/a.txt; echo new > src/new.txt; : > src/empty.txt; echo ran"

func (w *world) hasTheEdits(r report) {
	w.t.Helper()
	if !slices.Equal(r.Changed, []string{"src/a.txt", "src/empty.txt", "src/new.txt"}) || r.Stale || r.Attempts != 1 {
		w.t.Errorf("the change is not the agent's\n%s", r)
	}
	if got := w.read(r.Worktree, "src/new.txt") + w.read(r.Worktree, "README.md"); got != "new\nreadme\n" {
		w.t.Errorf("the worktree holds %q", got)
	}
}

func TestALaneThatAPowerCutEmptiedIsMadeAgain(t *testing.T) {
	w := newWorld(t, ".gitignore", ".env\n")
	w.write(".env", "API_KEY=sk-made-up-0123456789abcdef\n")
	r := w.completed(w.run("a", editsAndAdds, "--own", "src"))
	dir, git := filepath.Dir(r.Worktree), filepath.Join(w.repo, ".git")
	// The lane's packs are hard links, so this empties the shared ones too.
	w.emptyFiles(dir, git+"/worktrees", git+"/refs/heads/lane", git+"/refs/laneward")
	w.rebootAfter("a")

	r = w.show("a")
	if w.contains(r.stderr, "a power cut", "no longer stands"); r.Status != lane.Pending || r.Attempts != 0 {
		t.Fatal(r)
	}
	if diff := w.ok("diff", "a"); diff != "" {
		t.Errorf("the damage is shown as a change:\n%s", diff)
	}
	if r := w.laneward("check", "a"); r.code == 0 {
		t.Errorf("what is left of the agent's work passed\n%s", r)
	}
	w.git("fsck")
	w.hasTheEdits(w.completed(w.report(w.laneward("run", "a", "--json"))))
	w.contains(w.read(r.Worktree, ".env"), "API_KEY=")
	w.contains(w.git("-C", r.Worktree, "status", "--short", "--branch"), "## lane/a", " M src/a.txt")
	w.completed(w.run("b", "git log --stat", "--own", "docs"))
	w.ok("apply", "a")
}

func TestAPowerCutCostsNoMoreThanItTook(t *testing.T) {
	w := newWorld(t)
	for id, lost := range map[string][]string{"nothing": nil, "files": {"work"}, "objects": {"objects"}, "records": {"host", "git"}} {
		dir := filepath.Dir(w.completed(w.run(id, editsAndAdds, "--own", "src")).Worktree)
		for _, part := range lost {
			w.emptyFiles(filepath.Join(dir, part))
		}
		w.rebootAfter(id)
		r := w.completed(w.show(id))
		if w.hasTheEdits(r); strings.Contains(r.stderr, "power cut") == (id == "nothing") {
			t.Error(r)
		}
		w.contains(w.ok("diff", id), "+edited", "+new")
		w.ok("rm", "--force", id)
	}
}

func TestAPowerCutUnderAnAgentKeepsTheEditsThatAreWhole(t *testing.T) {
	w := newWorld(t)
	p := w.background("run", "a", "--own", "src", "--", "sh", "-c", "[ -e src/kept ] && exit; echo kept > src/kept; echo lost > src/lost; echo started; sleep 600")
	p.await("started")
	worktree := w.show("a").Worktree
	p.end(syscall.SIGKILL)
	w.emptyFiles(worktree+"/README.md", worktree+"/src/lost", worktree+"/../host/baseline")
	w.rebootAfter("a")

	w.conduct()
	if r := w.awaitStatus("a", lane.Completed); !slices.Equal(r.Changed, []string{"src/kept"}) || r.Attempts != 1 {
		t.Error(r)
	}
}

func TestAPowerCutAfterAnExecIsNotTakenForItsWork(t *testing.T) {
	w := newWorld(t)
	w.ok("add", "a", "--own", "src", "--", "true")
	w.must(w.sh("a", "echo edited > src/a.txt; echo new > src/new.txt"))
	worktree := w.show("a").Worktree
	w.emptyFiles(worktree+"/src/a.txt", worktree+"/src/new.txt", worktree+"/../host/witness")
	w.rebootAfter("a")

	w.contains(w.show("a").stderr, "made again: src/a.txt", "src/new.txt is empty", "moved aside to")
	if diff := w.ok("diff", "a"); diff != "" {
		t.Errorf("the damage is shown as a change:\n%s", diff)
	}
}

// rebootChangesNothing reboots with every file intact, and returns the lane as it is afterwards.
func (w *world) rebootChangesNothing(id, worktree string) report {
	w.t.Helper()
	listFiles := func() string {
		return w.must(w.finish(w.command("find", worktree, "-type", "f", "!", "-name", ".git", "-printf", "%P %s %T@\n")))
	}
	before := listFiles()
	w.rebootAfter(id)
	r := w.show(id)
	if after := listFiles(); after != before || strings.Contains(r.stderr, "power") {
		w.t.Errorf("before the reboot:\n%s\nafter it:\n%s\n%s", before, after, r)
	}
	return r
}

const emptiesAndDeletes = "mkdir src/pkg; touch src/pkg/__init__.py src/pkg/py.typed; : > src/a.txt; rm README.md"

func TestAnOrdinaryRebootKeepsWhatAnExecDid(t *testing.T) {
	w := newWorld(t)
	w.ok("add", "a", "--own", "src", "--", "true")
	w.must(w.sh("a", emptiesAndDeletes))
	w.rebootChangesNothing("a", w.show("a").Worktree)

	worktree := w.completed(w.run("b", "true", "--own", "src")).Worktree
	w.must(w.sh("b", emptiesAndDeletes))
	w.completed(w.rebootChangesNothing("b", worktree))
}

func TestAnOrdinaryRebootKeepsThePersonsEditsAndTheVerdict(t *testing.T) {
	w := newWorld(t)
	worktree := w.completed(w.run("a", editsAndAdds, "--own", "src")).Worktree
	check(t, os.WriteFile(worktree+"/src/a.txt", []byte("mine\n"), 0o644))
	check(t, os.Truncate(worktree+"/src/new.txt", 0))
	check(t, os.Truncate(worktree+"/README.md", 0))
	w.completed(w.rebootChangesNothing("a", worktree))
}

func TestAnOrdinaryRebootKeepsWhatSetupDid(t *testing.T) {
	w := newWorld(t, "docs/old.txt", "old\n")
	w.configure(`{"setup": [["sh", "-c", "rm docs/old.txt; : > README.md"]]}`)
	worktree := w.completed(w.run("a", editsAndAdds, "--own", "src")).Worktree
	check(t, os.WriteFile(worktree+"/src/a.txt", []byte("mine\n"), 0o644))
	w.completed(w.rebootChangesNothing("a", worktree))

	s := w.store()
	defer s.Close()
	l, err := s.Get(t.Context(), "a")
	check(t, err)
	if l.SetUp == "" || exists(worktree, "docs/old.txt") {
		t.Error("setup no longer counts as done")
	}
}

func TestAnOrdinaryRebootKeepsTheWorkOfAKilledRun(t *testing.T) {
	w := newWorld(t)
	for id, recoveredFirst := range map[string]bool{"recovered": true, "stranded": false} {
		p := w.background("run", id, "--own", "src", "--", "sh", "-c", emptiesAndDeletes+"; echo started; sleep 600")
		p.await("started")
		worktree := w.show(id).Worktree
		p.end(syscall.SIGKILL)
		if recoveredFirst {
			w.contains(w.laneward("ls").stderr, "work kept")
		}
		if r := w.rebootChangesNothing(id, worktree); r.Status != lane.Pending || !exists(worktree, "src/pkg/py.typed") {
			t.Error(r)
		}
	}
}

func TestAnOrdinaryRebootBlamesNoPowerCutForAMissingBase(t *testing.T) {
	w := newWorld(t)
	worktree := w.completed(w.run("a", editsAndAdds, "--own", "src")).Worktree
	check(t, os.RemoveAll(filepath.Join(w.repo, ".git")))
	w.git("init", "--quiet")
	w.write("README.md", "another history\n")
	w.commit()

	w.completed(w.rebootChangesNothing("a", worktree))
	if r := w.laneward("ls"); r.code != 0 || strings.Contains(r.stderr, "power") {
		t.Error(r)
	}
}

func TestALaneThatCannotBeMadeAgainCanBeRemoved(t *testing.T) {
	w := newWorld(t)
	worktree := w.completed(w.run("a", editsAndAdds, "--own", "src")).Worktree
	w.emptyFiles(worktree + "/../host/baseline")
	w.configure("{") // without settings, its .env files cannot be masked again

	w.contains(w.laneward("rm", "a").stderr, "is damaged", "laneward rm --force a")
	w.ok("rm", "--force", "a")
	if exists(worktree, ".") || w.git("branch", "--list", "lane/a") != "" {
		t.Error("the worktree or the branch is left")
	}
}
