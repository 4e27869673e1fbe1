package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/dirtree"
)

func (w *world) removeCaches() {
	w.t.Helper()
	caches := filepath.Join(w.dir, "state", "cache")
	if os.Geteuid() == 0 {
		caches = filepath.Join(w.dataDir(), "cache")
	}
	check(w.t, dirtree.RemoveAll(caches))
}

// overLimit fails the test unless limits.disk has stopped the lane, at no cost to it.
func (w *world) overLimit(id string) report {
	w.t.Helper()
	r := w.show(id)
	if w.contains(r.HeldBy, "limits.disk is 16.0 MiB", "laneward exec "+id); r.Status != lane.Pending || !r.Stopped || r.Attempts != 0 {
		w.t.Fatal(r)
	}
	return r
}

const smallLimit = `{"limits": {"disk": "16m"}}`

func TestALaneIsStoppedAtItsDiskLimit(t *testing.T) {
	w := newWorld(t)
	w.configure(smallLimit)
	// It ignores TERM, and hides what it writes in a directory that its owner cannot read.
	w.add("a", `echo ran; [ -e src/kept ] && exit; echo kept > src/kept; trap '' TERM
		mkdir ~/hidden; exec 3> ~/hidden/big; chmod 0 ~/hidden
		for i in $(seq 300); do head -c 1M /dev/urandom >&3; [ $i -lt 20 ] || sleep 0.3; done`, "--own", "src")
	conductor := w.conduct()
	w.awaitRecord("a", "is stopped", func(l *lane.Lane) bool { return l.Paused })
	w.contains(w.read(w.overLimit("a").Worktree, "src/kept"), "kept")
	w.must(conductor.end(syscall.SIGTERM))

	if r := w.laneward("run", "a"); r.code != 125 || w.timesLogged("a", "ran") != 1 {
		t.Errorf("the agent started again\n%s", r)
	}
	w.overLimit("a")
	w.must(w.sh("a", "chmod 700 ~/hidden; rm -r ~/hidden"))
	if r := w.completed(w.report(w.laneward("run", "a", "--json"))); r.Attempts != 1 {
		t.Error(r)
	}

	// What takes no space does not count.
	w.completed(w.run("b", "truncate -s 1G ~/sparse; head -c 6M /dev/urandom > ~/a; for i in 1 2 3 4; do ln ~/a ~/$i; done; ln -s /usr ~/usr"))
	w.must(w.sh("b", "true"))
}

func TestACheckThatPassesTheDiskLimitCostsNoAttempt(t *testing.T) {
	w := newWorld(t, ".laneward/project.json",
		`{"checks": {"lane": [{"name": "build", "command": ["sh", "-c", "head -c 24M /dev/urandom > output; [ -e src/quick ] || sleep 600"]}]}}`)
	w.configure(smallLimit)
	p := w.background("run", "a", "--own", "src", "--", "sh", "-c", "echo ran")
	if r := p.wait(); r.code != 125 {
		t.Fatal(r)
	}
	check(t, os.WriteFile(filepath.Join(w.overLimit("a").Worktree, "src/quick"), nil, 0o644))
	w.configure(`{"limits": {"disk": "1g"}}`)
	if r := w.completed(w.report(w.laneward("run", "a", "--json"))); r.Attempts != 1 || w.timesLogged("a", "ran") != 1 || strings.Contains(r.stderr, "ran\n") {
		t.Error(r)
	}
}
