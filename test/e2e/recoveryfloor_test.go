package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// A tinyState is a whole state directory, lanes and all, on a tmpfs of 32 MiB.
// It is mounted in the engine's namespace, so that containers can use it too.
type tinyState struct {
	w   *world
	dir string
}

func (w *world) tinyState() tinyState {
	if os.Geteuid() == 0 {
		w.t.Skip("root's lanes are not in its state directory")
	}
	// The engine cannot be started from inside the namespace, so keep it from idling out.
	client, err := findEngine(w.t).Connect(w.t.Context())
	check(w.t, err)
	w.t.Cleanup(func() { client.Close() })
	s := tinyState{w, filepath.Join(w.dir, "tiny")}
	check(w.t, os.Mkdir(s.dir, 0o700))
	w.ok("podman", "unshare", "mount", "-t", "tmpfs", "-o", "size=64m,mode=700", "tmpfs", s.dir)
	w.t.Cleanup(func() { w.ok("podman", "unshare", "umount", "--lazy", s.dir) })
	return s
}

// start runs a program where the tmpfs is seen, under the caller's own ids.
func (s tinyState) start(argv ...string) *process {
	enter := []string{
		"podman", "unshare", "unshare", fmt.Sprint("--map-user=", os.Getuid()), fmt.Sprint("--map-group=", os.Getgid()),
		"env", "--ignore-environment", "--chdir=" + s.w.repo,
	}
	return s.w.background(slices.Concat(enter, s.w.env, []string{"LANEWARD_HOME=" + s.dir}, argv)...)
}

func (s tinyState) laneward(args ...string) result {
	return s.start(append([]string{"laneward"}, args...)...).wait()
}

// sh runs a script at the top of the tmpfs.
func (s tinyState) sh(script string) {
	s.w.must(s.start("sh", "-ec", `cd "$LANEWARD_HOME"; `+script).wait())
}

// pendingForSpace fails the test unless the lack of space has cost the lane nothing.
func (s tinyState) pendingForSpace(id string) {
	s.w.t.Helper()
	r := s.w.report(s.laneward("show", id, "--json"))
	if r.Status != lane.Pending || r.Attempts != 0 {
		s.w.t.Fatal(r)
	}
	s.w.contains(r.HeldBy, "is full", "free some space")
}

func (s tinyState) completesWithOneRunOfItsAgent(id string) {
	s.w.t.Helper()
	r := s.w.completed(s.w.report(s.laneward("run", id, "--json")))
	if log := s.w.must(s.laneward("logs", id)); r.Attempts != 1 || strings.Count(log, "\nran\n") != 1 {
		s.w.t.Errorf("%s\n%s", r, log)
	}
}

func TestALaneIsStoppedBeforeTheDiskIsFull(t *testing.T) {
	w := newWorld(t)
	state := w.tinyState()
	const agent = `[ -e src/kept ] && exit; echo ran; echo kept > src/kept; while head -c 128k /dev/zero >> ~/big; do sleep 0.005; done`
	if r := state.laneward("run", "a", "--own", "src", "--", "sh", "-c", agent); r.code != 125 {
		t.Fatal(r)
	}
	state.pendingForSpace("a")
	if r := state.laneward("run", "a"); r.code != 125 || strings.Contains(r.stderr, "sandbox ready") {
		t.Errorf("it started again with no more room\n%s", r)
	}
	w.must(state.laneward("exec", "a", "--", "sh", "-c", "rm ~/big"))
	state.completesWithOneRunOfItsAgent("a")

	// With nothing at all free, lanes can be looked at and removed, and none is made.
	state.sh("! cat /dev/zero > ballast")
	w.contains(w.must(state.laneward("ls")), "completed")
	w.contains(state.laneward("add", "b").stderr, "is full")
	w.must(state.laneward("rm", "--force", "a"))
}

func TestADiskThatFillsDuringACheckCostsNoAttempt(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"checks": {"lane": [{"name": "build", "command": ["sh", "-ec",
		"[ ! -e src/wait ] || { touch waiting; until [ -e go-on ]; do sleep 0.02; done; }; head -c 4M /dev/zero > output"]}]}}`)
	state := w.tinyState()
	p := state.start("laneward", "run", "a", "--own", "src", "--attempts", "3", "--", "sh", "-c", "echo ran; touch src/wait")
	// The ballast takes only what is free now, and so not the room that the lane frees to record why it stopped.
	state.sh(`for i in $(seq 1800); do [ -e lanes/a/copy/work/waiting ] && break; sleep 0.05; done
		head -c $(df --output=avail -B1 . | tail -1) /dev/zero > ballast || true; touch lanes/a/copy/work/go-on || true`)
	if r := p.wait(); r.code != 125 {
		t.Fatal(r)
	}
	state.sh("rm ballast lanes/a/work/src/wait")
	state.pendingForSpace("a")
	state.completesWithOneRunOfItsAgent("a")
	w.must(state.laneward("rm", "--force", "a"))
}
