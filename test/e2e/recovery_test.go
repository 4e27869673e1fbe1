package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

func TestRecoveryAfterSIGTERMCostsNoAttempt(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	w.add("a", "echo edit >> src/edits; "+untilReleased, "--own", "src", "--attempts", "1")
	for i, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGINT} {
		conductor := w.conduct()
		w.awaitWaiting("a", i+1)
		w.must(conductor.end(sig))
		if l, err := w.store().Get(t.Context(), "a"); err != nil || l.Status != lane.Pending || l.Attempts != 0 || l.Paused {
			t.Fatalf("after %s: %+v, %v", sig, l, err)
		}
	}

	w.conduct()
	w.awaitWaiting("a", 3)
	w.ok("stop", "a")
	w.add("later", "true", "--own", "src")
	w.awaitStatus("later", lane.Completed)
	w.held("a", "it is stopped")
	w.release("a")
	w.ok("retry", "a")
	if r := w.awaitStatus("a", lane.Completed); r.Attempts != 1 || w.read(r.Worktree, "src/edits") != strings.Repeat("edit\n", 4) {
		t.Error(r)
	}
}

func TestRecoveryResumesAtTheVerdict(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "slow", "command": ["sh", "-c", "echo waiting; sleep 600"]}]}}`)
	w.add("a", "echo ran")
	conductor := w.conduct()
	w.awaitWaiting("a", 1)
	conductor.end(syscall.SIGKILL)
	w.write(".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "slow", "command": ["true"]}]}}`)
	w.conduct()
	if r := w.awaitStatus("a", lane.Completed); r.Attempts != 1 || w.timesLogged("a", "ran") != 1 {
		t.Error(r)
	}
	w.awaitNoContainers()
}

func TestRecoveryByHandSparesAHealthyLane(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	runs := map[string]*process{}
	for _, id := range []string{"healthy", "frozen", "stranded"} {
		runs[id] = w.background("run", id, "--json", "--", "sh", "-c", untilReleased)
		runs[id].await("waiting\n")
	}
	w.run("failed", "false")
	runs["stranded"].end(syscall.SIGKILL)
	// However long a supervisor is silent, it holds its lock.
	check(t, runs["frozen"].Process.Signal(syscall.SIGSTOP))

	s := w.store()
	reset := func(want []string, stranded, failed lane.Status, flags ...string) {
		t.Helper()
		got := decode[struct{ Lanes []string }](w, w.ok(append([]string{"reset-stranded", "--json"}, flags...)...)).Lanes
		for id, want := range map[string]lane.Status{"healthy": lane.Running, "frozen": lane.Running, "stranded": stranded, "failed": failed} {
			if status, err := s.Status(t.Context(), id); status != want {
				t.Errorf("after %q, %s is %s: %v", flags, id, status, err)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q names %q, want %q", flags, got, want)
		}
	}
	reset([]string{"stranded", "failed"}, lane.Running, lane.Failed, "--dry-run", "--failed")
	reset(nil, lane.Running, lane.Failed, "--lane", "healthy")
	reset([]string{"stranded"}, lane.Pending, lane.Failed)
	reset([]string{"failed"}, lane.Pending, lane.Pending, "--failed")
	w.refused("no lane named", "reset-stranded", "--lane", "nobody")

	check(t, runs["frozen"].Process.Signal(syscall.SIGCONT))
	for _, id := range []string{"healthy", "frozen"} {
		w.release(id)
		w.completed(w.report(runs[id].wait()))
	}
}

func TestRecoveryOfALaneThatAnotherWaitsFor(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	first := w.background("run", "first", "--", "sh", "-c", untilReleased)
	first.await("waiting\n")
	second := w.background("run", "second", "--after", "first", "--", "true")
	second.await("waiting for lane first, which is running")
	first.end(syscall.SIGKILL)
	second.await("no conductor is running to start: laneward run first")
	second.end(syscall.SIGINT)
}

func TestRecoveryFromFiftyKills(t *testing.T) {
	w := newWorld(t, append(ignoreRelease, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "ok", "command": ["true"]}]}}`)...)
	// Two runs of one lane would meet at the lock. An edit is logged only once it is made.
	const agent = `exec 9> lock; flock -n 9 || echo twice >> $LANEWARD_LANE
		for i in 1 2 3; do edit=edit-$(date +%s%N); echo $edit >> $LANEWARD_LANE; echo $edit; sleep 0.03; done`
	random, s := rand.New(rand.NewPCG(5, 50)), w.store()
	var ids []string
	struck := map[string]int{}
	for range 50 {
		// Always enough work, a third of it stacked on the lane before.
		for done, _ := s.In(t.Context(), lane.Completed); len(ids) < len(done)+3; {
			id := fmt.Sprint("lane", len(ids))
			flags := []string{"--own", id, "--attempts", "1"}
			if len(ids)%3 == 2 {
				flags = append(flags, "--after", ids[len(ids)-1])
			}
			w.add(id, agent, flags...)
			ids = append(ids, id)
		}

		// Counting writes to the store spreads the kills over all phases, however slow the machine.
		seq, err := s.LastEvent(t.Context())
		check(t, err)
		conductor, writes := w.conduct("MAX_ACTIVE_LANES=2"), random.IntN(12)
		w.eventually("the conductor gets on", func() bool {
			events, _ := s.Events(t.Context(), seq)
			done, _ := s.In(t.Context(), lane.Completed)
			return len(events) >= writes || len(done) == len(ids)
		}, &conductor.stderr)
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		conductor.end(syscall.SIGKILL)

		running, err := s.In(t.Context(), lane.Running)
		check(t, err)
		for _, l := range running {
			struck[l.Timeline[len(l.Timeline)-1].Name]++
		}
	}
	t.Logf("%d lanes; the kills struck these phases: %v", len(ids), struck)

	conductor := w.conduct()
	for _, id := range ids {
		r := w.awaitRecord(id, "has a verdict", func(l *lane.Lane) bool { return l.Verdict != nil })
		if r.Status != lane.Completed || r.Attempts != 1 || !slices.Equal(r.Changed, []string{id}) {
			t.Fatal(r)
		}
		edits := w.read(r.Worktree, id)
		if strings.Contains(edits, "twice") {
			t.Errorf("%s ran twice at once", id)
		}
		for line := range strings.Lines(w.ok("logs", id)) {
			if strings.HasPrefix(line, "edit-") && !strings.Contains(edits, strings.TrimSpace(line)) {
				t.Errorf("%s lost %s", id, line)
			}
		}
	}
	w.must(conductor.end(syscall.SIGTERM))
	w.awaitNoContainers()
}
