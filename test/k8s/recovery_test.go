package k8s

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

func TestKilledConductor(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.newSwitchboard()
	w.commitCheck(s.script("call check"))
	w.ok(remote("add", "alone", s.script("call agent >src/a.txt; echo the agent is done"), "--own", "src")...)
	conductor := w.serve()
	agent := s.next("agent")
	pod := w.podOf("alone")
	conductor.kill()

	agent.answer("written with nobody at home")
	s.next("check").answer("")
	w.eventually("the pod has its verdict", func() bool {
		inPod := w.admin("exec", pod, "--", "sh", "-c", "LANEWARD_HOME=$HOME/pod/state laneward ls --json")
		return decode[[]report](w, w.must(inPod))[0].Status == lane.Completed
	})
	if r := w.show("alone"); r.Status != lane.Running {
		t.Errorf("with no conductor, the lane has lost its Job\n%s", r)
	}

	w.serve()
	r := w.completed(w.awaitVerdict("alone"), 1)
	w.holds(r.Worktree, "src/a.txt", "written with nobody at home")
	w.contains(w.ok("logs", "alone"), "\nthe agent is done\n")
	if s.count("agent") != 1 || s.count("check") != 1 {
		t.Errorf("the agent ran %d times, and the check %d", s.count("agent"), s.count("check"))
	}
	w.hasNoJobs()
}

func TestDeletedPod(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.loseAPod()
	w.holds(r.Worktree, "src/a.txt", "edited\n", "src/last.txt", "last\n")
}

func TestForceDeletedPod(t *testing.T) {
	t.Parallel()
	newWorld(t).loseAPod("--force", "--grace-period=0")
}

// loseAPod deletes the pod of a running lane with these flags. The lane must complete in
// another, with no attempt spent, and its agent must not start there until the first has gone.
func (w *world) loseAPod(flags ...string) report {
	t, s := w.t, w.newSwitchboard()
	// The first agent holds out until it is killed. Its sleep is told from all others by its length.
	sleep := []string{"sleep", fmt.Sprintf("3600.%d", rand.Int64())}
	w.ok(remote("add", "lost", s.script(`
		if [ "$(call start)" = second ]; then echo finished >src/b.txt; exit; fi
		echo edited >src/a.txt
		trap 'echo last >src/last.txt' TERM
		(trap '' TERM; exec `+strings.Join(sleep, " ")+`) &
		wait || wait`), "--own", "src", "--attempts", "1")...)
	w.serve()
	s.next("start").answer("first")
	w.eventually("the first agent sleeps", func() bool { return isRunning(sleep) })

	var overlapped atomic.Bool
	s.whenCalled(func(string) { overlapped.Store(isRunning(sleep)) })
	pod := w.podOf("lost")
	deleted := time.Now()
	w.kubectl(slices.Concat([]string{"delete", "pod", pod, "--wait=false"}, flags)...)
	second := s.next("start")
	t.Logf("the agent started again %s after its pod was deleted", time.Since(deleted).Round(time.Second))
	if overlapped.Load() {
		t.Error("two copies of the agent ran at once")
	}
	if w.podOf("lost") == pod {
		t.Error("the agent runs in the pod that was deleted")
	}
	second.answer("second")

	r := w.completed(w.awaitVerdict("lost"), 1)
	w.holds(r.Worktree, "src/b.txt", "finished\n")
	if starts := s.count("start"); starts != 2 {
		t.Errorf("the agent started %d times", starts)
	}
	w.hasNoJobs()
	return r
}

// isRunning reports whether a process has these arguments. The node is this machine, so
// /proc shows a pod's processes even when the cluster has forgotten them.
func isRunning(argv []string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline") // the pattern is valid
	return slices.ContainsFunc(paths, func(path string) bool {
		cmdline, _ := os.ReadFile(path) // it may have ended
		return string(cmdline) == strings.Join(argv, "\x00")+"\x00"
	})
}
