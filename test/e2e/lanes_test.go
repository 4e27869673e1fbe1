package e2e

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// marker is a number that, in the arguments of sleep, tells this test's processes from all others.
func (w *world) marker() string { return fmt.Sprintf("7%010d", crc32.ChecksumIEEE([]byte(w.dir))) }

// marked lists the host's processes that carry the marker, other than Laneward itself.
func (w *world) marked() (pids []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if cmdline, _ := os.ReadFile(file); strings.Contains(string(cmdline), w.marker()) && !strings.HasPrefix(string(cmdline), bin) {
			pids = append(pids, filepath.Base(filepath.Dir(file)))
		}
	}
	return pids
}

func TestEightAtOnce(t *testing.T) {
	w := newWorld(t)
	var all []*process
	for i := range 8 {
		file := fmt.Sprint("src/", i)
		all = append(all, w.background("run", fmt.Sprint("lane", i), "--json", "--own", file, "--", "touch", file))
	}
	for _, p := range all {
		if r := w.completed(w.report(p.wait())); len(r.Changed) != 1 {
			t.Error(r)
		}
	}
	w.awaitNoContainers()
}

func TestFailedCreationLeavesNothing(t *testing.T) {
	w := newWorld(t)
	lanes := filepath.Dir(filepath.Dir(w.report(w.laneward("add", "first", "--json")).Worktree))
	w.ok("rm", "first")
	w.write("lost", "its blob goes missing\n")
	w.commit()
	blob := w.git("rev-parse", "HEAD:lost")
	if err := os.Remove(filepath.Join(w.repo, ".git/objects", blob[:2], blob[2:])); err != nil {
		t.Fatal(err)
	}
	r := w.laneward("run", "a", "--", "true")
	left := w.git("branch", "--list", "lane/*") + strings.Trim(w.ok("ls", "--json"), "[]\n")
	if r.code == 0 || left != "" || exists(lanes, "a") || strings.Contains(w.git("worktree", "list"), "\n") {
		t.Errorf("left %q\n%s", left, r)
	}
}

func TestOverlappingLanesTakeTurns(t *testing.T) {
	w := newWorld(t)
	first := w.background("run", "first", "--own", "src", "--", "sh", "-c", "echo started; sleep 600")
	first.await("started")
	second := w.background("run", "second", "--json", "--own", "src/*.txt", "--", "echo", "second ran")
	second.await("waiting for lane first")
	w.completed(w.run("beside", "true", "--own", "src2"))
	if strings.Contains(second.stderr.String(), "second ran") || w.show("second").Status != lane.Pending {
		t.Fatal("both ran at once")
	}

	for _, args := range [][]string{{"run", "first"}, {"rm", "--force", "first"}} {
		if r := w.laneward(args...); r.code != 2 || !strings.Contains(r.stderr, "in use") {
			t.Error(r)
		}
	}
	// A holder that dies does not keep the other waiting.
	if err := first.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	w.completed(w.report(second.wait()))
}

func TestInterruptedLaneKeepsItsWork(t *testing.T) {
	for name, tt := range map[string]struct {
		signal syscall.Signal
		code   int
	}{"INT": {syscall.SIGINT, 130}, "TERM": {syscall.SIGTERM, 143}, "HUP": {syscall.SIGHUP, 129}, "KILL": {syscall.SIGKILL, -1}, "stop": {0, 143}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			p := w.background("run", "a", "--own", "src", "--", "sh", "-c",
				"trap 'echo > src/farewell; exit 1' INT TERM HUP; echo > src/work; setsid sleep "+w.marker()+" & echo started; wait")
			p.await("started")
			follower := w.background("logs", "-f", "a")
			follower.await("started")
			if len(w.marked()) == 0 || w.show("a").Status != lane.Running {
				t.Fatal("the lane is not running")
			}
			w.contains(w.ok("diff", "a"), "src/work")
			if tt.signal == 0 {
				w.ok("stop", "a")
			} else if err := p.Process.Signal(tt.signal); err != nil {
				t.Fatal(err)
			}
			if r := p.wait(); r.code != tt.code {
				t.Error(r)
			}
			w.eventually("the lane's processes are gone", func() bool { return len(w.marked()) == 0 })
			w.must(follower.wait())
			w.awaitNoContainers()

			r := w.show("a")
			if r.Status != lane.Pending || r.Attempts != 0 || exists(r.Worktree, "src/farewell") != (name != "KILL") {
				t.Error(r)
			}
			w.contains(w.git("-C", r.Worktree, "status", "-s"), "src/work")
			w.failed(w.report(w.laneward("check", "a", "--json")), lane.KindAgent, "did not run to its end")
			w.completed(w.run("a", "test -e src/work"))
		})
	}
}

func TestOrphansAreReaped(t *testing.T) {
	w := newWorld(t)
	w.completed(w.run("a", `for i in $(seq 3000); do (: &); done
		for i in $(seq 100); do grep -qs '^State:.Z' /proc/[0-9]*/status || break; sleep 0.1; done; test $i != 100
		setsid sleep `+w.marker()+` &`))
	if left := w.marked(); len(left) != 0 {
		t.Errorf("processes %v outlived the lane", left)
	}
}
