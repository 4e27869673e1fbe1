package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
)

func TestConductorSaysWhatHoldsALane(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	w.add("first", untilReleased, "--own", "src")
	w.add("overlaps", "true", "--own", "src/a.txt")
	w.add("follows", "true", "--after", "first")
	w.add("beside", untilReleased, "--own", "src2")
	w.add("surplus", "true")
	w.held("first", "no conductor is running")

	conductor := w.conduct("MAX_ACTIVE_LANES=2")
	w.awaitWaiting("first", 1)
	w.awaitWaiting("beside", 1)
	w.held("overlaps", "its paths overlap those of first")
	w.held("follows", "it comes after first, which is running")
	w.held("surplus", "MAX_ACTIVE_LANES is 2")
	w.contains(w.ok("show", "surplus"), "MAX_ACTIVE_LANES is 2")

	w.refused(fmt.Sprint("a conductor is running already: process ", conductor.Process.Pid), "serve", "--port=0")
	w.refused("in use", "run", "first")
	w.refused("comes after first, and has not started", "check", "follows")
	terminal := w.background("run", "terminal", "--json", "--own", "src", "--", "echo", "ran")
	terminal.await("waiting for lane first")
	// Whoever interrupts a lane does not want the conductor to take it over.
	impatient := w.background("run", "impatient", "--own", "src", "--", "true")
	impatient.await("waiting for lane first")
	impatient.end(syscall.SIGINT)

	w.release("beside")
	w.awaitStatus("surplus", lane.Completed)
	w.held("overlaps", "overlap")
	w.release("first")
	w.awaitStatus("overlaps", lane.Completed)
	w.awaitStatus("follows", lane.Completed)
	if w.completed(w.report(terminal.wait())); w.timesLogged("terminal", "ran") != 1 {
		t.Error("the conductor ran the terminal's lane too")
	}
	w.held("impatient", "laneward retry impatient")
	w.must(conductor.end(syscall.SIGTERM))
}

func TestConductorTriesThreeTimes(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [
		{"name": "tidy", "command": ["sh", "-c", "if [ -e mess ]; then echo found a mess; exit 4; fi"]}]}}`, "brief", "Do it.\n")
	w.conduct()
	w.add("learns", "if grep 'found a mess'; then rm mess; else touch mess; fi", "--own", "mess", "--brief", "brief")
	w.add("hopeless", "cat; echo >> src/n; echo try $(wc -l < src/n); exit 3", "--own", "src/n", "--brief", "brief")
	w.add("strays", "touch stray; exit 1")
	w.add("commits", "git commit --allow-empty -m mine")
	w.add("gives-up", "exit 30")
	w.add("twice", "false", "--attempts", "2")

	if r := w.awaitStatus("learns", lane.Completed); r.Attempts != 2 {
		t.Error(r)
	}
	for id, want := range map[string]int{"hopeless": 3, "strays": 1, "commits": 1, "gives-up": 1, "twice": 2} {
		if r := w.awaitStatus(id, lane.Failed); r.Attempts != want {
			t.Errorf("want %d attempts\n%s", want, r)
		}
	}
	logs := w.show("hopeless").LogDir
	for n := 1; n <= 3; n++ {
		log := w.read(logs, fmt.Sprintf("hopeless@%d.log", n))
		told := strings.Contains(log, "Do it.\n\n\n--- THE LAST ATTEMPT FAILED ---") && strings.Contains(log, "agent: the agent exited with code 3")
		if !strings.HasSuffix(log, fmt.Sprintf("try %d\n", n)) || told != (n > 1) || log != w.ok("logs", "hopeless", "--attempt", fmt.Sprint(n)) {
			t.Errorf("attempt %d:\n%s", n, log)
		}
	}
	w.contains(w.read(logs, "hopeless.log"), "try 3")
	w.contains(w.ok("logs", "hopeless"), "try 1", "try 2", "try 3")

	w.ok("retry", "twice")
	if r := w.awaitStatus("twice", lane.Failed); r.Attempts != 4 {
		t.Error(r)
	}
	if w.ok("rm", "--force", "hopeless"); exists(logs, "hopeless@2.log") {
		t.Error("rm left a log")
	}
}

func TestConductorStacksChainsAndDiamonds(t *testing.T) {
	w := newWorld(t, "list", "1\n2\n3\n4\n5\n6\n", ".gitignore", ".env\n", ".env", "API_KEY=made-up-secret\n")
	w.add("top", "echo top > top; rm README.md", "--own", "top", "--own", "README.md")
	w.add("left", "test -e top; sed -i s/1/left/ list", "--own", "list", "--after", "top")
	w.add("right", "test -e top; sed -i s/6/right/ list", "--own", "list", "--after", "top")
	w.add("review", `grep left list; test -z "$(git status --short)"`, "--read-only", "--after", "left")
	w.add("bottom", "test ! -e README.md; grep API_KEY .env | grep -v made-up; cat top list > all", "--own", "all", "--after", "review", "--after", "right")
	w.add("trespass", "echo mine > top", "--own", "other", "--after", "top")
	w.add("never", "true", "--after", "trespass")

	w.refused(`no lane named "nobody"`, "add", "x", "--after", "nobody")
	w.refused("cycle: x after x", "add", "x", "--after", "x")
	w.refused("cycle: top after bottom after review after left after top", "run", "top", "--after", "bottom")
	w.refused("lane left comes after top", "rm", "top")
	head := w.git("rev-parse", "HEAD")

	w.conduct()
	const all = "top\nleft\n2\n3\n4\n5\nright\n"
	if r := w.awaitStatus("bottom", lane.Completed); !slices.Equal(r.Changed, []string{"all"}) || w.read(r.Worktree, "all") != all {
		t.Error(r)
	}
	if r := w.awaitStatus("trespass", lane.Failed); r.Reasons[0].Detail != "top is outside owned_paths" {
		t.Error(r)
	}
	w.held("never", "it comes after trespass, which has failed")
	w.refused("which failed", "run", "never")
	if w.git("rev-parse", "HEAD") != head || w.git("status", "--short") != "" {
		t.Error("the checkout has changed")
	}
	for _, id := range []string{"top", "left", "right", "bottom"} {
		w.ok("apply", id)
	}
	if w.read(w.repo, "top")+w.read(w.repo, "list") != all {
		t.Error("applying in order does not give what the last lane saw")
	}
	w.ok("rm", "bottom") // the commits beneath it are no unsaved work
}

func TestConductorStopsALaneWhoseForerunnersConflict(t *testing.T) {
	w := newWorld(t)
	w.conduct()
	w.add("one", "echo one > src/a.txt", "--own", "src")
	w.add("two", "echo two > src/a.txt", "--own", "src")
	w.add("both", "grep one src/a.txt; test -e src/b.txt", "--after", "one", "--after", "two")
	if r := w.awaitRecord("both", "is stopped", func(l *lane.Lane) bool { return l.Paused }); r.Attempts != 0 {
		t.Error(r)
	}
	w.held("both", "the change of lane/two conflicts in src/a.txt")

	w.must(w.sh("two", "mv src/a.txt src/b.txt; echo a > src/a.txt"))
	w.ok("check", "two")
	w.ok("retry", "both")
	w.awaitStatus("both", lane.Completed)
}

func TestConductorComesBackToALaneThatCouldNotRun(t *testing.T) {
	w := newWorld(t)
	w.add("a", "true")
	w.write(".laneward/project.json", "{")
	conductor := w.conduct()
	conductor.await("could not be run")
	w.eventually("show says why", func() bool { return strings.Contains(w.show("a").HeldBy, "project.json") })
	w.write(".laneward/project.json", `{"version": 1}`)
	if r := w.awaitStatus("a", lane.Completed); r.Attempts != 1 {
		t.Error(r)
	}
}

func TestConductorKeepsToItsSlots(t *testing.T) {
	w := newWorld(t)
	for i := range 8 {
		w.add(fmt.Sprint("lane", i), "true")
	}
	w.conduct()
	for i := range 8 {
		w.awaitStatus(fmt.Sprint("lane", i), lane.Completed)
	}
	events, err := w.store().Events(t.Context(), 0)
	check(t, err)
	running, most := map[string]bool{}, 0
	for _, e := range events {
		if delete(running, e.Lane); e.Status == lane.Running {
			running[e.Lane] = true
		}
		most = max(most, len(running))
	}
	if most > store.DefaultSlots {
		t.Errorf("%d ran at once", most)
	}
}
