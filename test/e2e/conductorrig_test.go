package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
)

// untilReleased is a line of an agent that waits for release. It needs ignoreRelease in the repository.
const untilReleased = "echo waiting; until [ -e released ]; do sleep 0.05; done"

var ignoreRelease = []string{".gitignore", "released\nlock\n"}

func (w *world) release(id string) {
	w.t.Helper()
	check(w.t, os.WriteFile(filepath.Join(w.show(id).Worktree, "released"), nil, 0o644))
}

// conduct starts a conductor, which notifies nobody unless env says otherwise.
func (w *world) conduct(env ...string) *process {
	w.t.Helper()
	cmd := w.command("laneward", "serve", "--port=0")
	cmd.Env = slices.Concat(cmd.Env, []string{"LANEWARD_NOTIFY="}, env)
	p := w.start(cmd)
	p.await("conducting")
	return p
}

// end sends a signal and waits for the process to go.
func (p *process) end(sig syscall.Signal) result {
	p.w.t.Helper()
	check(p.w.t, p.Process.Signal(sig))
	return p.wait()
}

// add queues a lane whose agent is a shell script.
func (w *world) add(id, script string, flags ...string) {
	w.t.Helper()
	w.ok(slices.Concat([]string{"add", id}, flags, []string{"--", "sh", "-ec", script})...)
}

// store opens the world's state, which is cheaper to poll than the program is.
func (w *world) store() *store.Store {
	w.t.Helper()
	check(w.t, os.MkdirAll(filepath.Join(w.dir, "state"), 0o700))
	s, err := store.Open(w.t.Context(), home.At(filepath.Join(w.dir, "state")))
	check(w.t, err)
	w.t.Cleanup(func() { s.Close() })
	return s
}

// awaitRecord waits until the lane's record satisfies done, and shows the lane.
func (w *world) awaitRecord(id, what string, done func(*lane.Lane) bool) report {
	w.t.Helper()
	s, last := w.store(), new(lane.Lane)
	defer s.Close()
	w.eventually(fmt.Sprintf("lane %s %s", id, what), func() bool {
		l, err := s.Get(w.t.Context(), id)
		check(w.t, err)
		*last = *l
		return done(l)
	}, last)
	return w.show(id)
}

func (w *world) awaitStatus(id string, want lane.Status) report {
	w.t.Helper()
	return w.awaitRecord(id, "is "+string(want), func(l *lane.Lane) bool { return l.Status == want })
}

// awaitWaiting waits until the lane's agent has come to untilReleased for the nth time.
func (w *world) awaitWaiting(id string, n int) {
	w.t.Helper()
	w.eventually("the agent of "+id+" waits", func() bool { return w.timesLogged(id, "waiting") >= n })
}

// timesLogged counts the lines of the lane's log that are text.
func (w *world) timesLogged(id, text string) (n int) {
	w.t.Helper()
	for line := range strings.Lines(w.ok("logs", id)) {
		if line == text+"\n" {
			n++
		}
	}
	return n
}

// held fails the test unless the lane is pending for that reason.
func (w *world) held(id, why string) {
	w.t.Helper()
	if r := w.show(id); r.Status != lane.Pending || !strings.Contains(r.HeldBy, why) {
		w.t.Fatalf("lane %s is not held by %q\n%s", id, why, r)
	}
}

// refused fails the test unless the program exits 2 and says why.
func (w *world) refused(why string, args ...string) {
	w.t.Helper()
	if r := w.laneward(args...); r.code != 2 || !strings.Contains(r.stderr, why) {
		w.t.Errorf("want a refusal with %q\n%s", why, r)
	}
}
