package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	views "github.com/laneward/laneward/internal/report"
)

// partlyRed has one check that fails on the base, and one that passes until src/a.txt changes.
const partlyRed = `{"version": 1, "checks": {"lane": [
	{"name": "red", "command": ["sh", "-c", "echo always; exit 3"]},
	{"name": "green", "command": ["grep", "-q", "a", "src/a.txt"]}]}}`

func TestBaseline(t *testing.T) {
	w := newWorld(t, "a", "")
	w.contains(w.ok("baseline"), "baseline  passed on "+w.git("rev-parse", "HEAD")[:12], "NOTHING WAS CHECKED")

	w.write(".laneward/project.json", `{"version": 1, "setup": [["touch", "made"]], "checks": {"lane": [{"name": "test", "command": ["cat", "made", "a"]}]}}`)
	w.contains(w.ok("baseline"), "✓ check      test passed")

	w.git("rm", "-q", "a")
	w.commit()
	w.write("a", "") // only what is committed counts
	red := w.laneward("baseline", "--json")
	result := decode[views.Baseline](w, red.stdout)
	if red.code != 1 || result.Status != lane.CheckFailed || result.Checks[0].Status != lane.CheckFailed {
		t.Error(red)
	}
	w.contains(w.read(result.Log), "a: No such file")
	w.ok("baseline", "--base", "HEAD~")

	w.write(".laneward/project.json", `{"version": 1, "setup": [["curl", "-sSf", "http://blocked.example.test"]]}`)
	if r := w.laneward("baseline"); r.code != 1 || !strings.Contains(r.stdout, "✗ setup") || !strings.Contains(r.stdout, "laneward allow blocked.example.test") {
		t.Error(r)
	}
	w.noTraceOfBaseline()
}

func TestBaselinePointsOutAnInstall(t *testing.T) {
	const settings = `{"version": 1, "install": %s, "setup": %s, "env": {"set": {"npm_config_offline": "true"}},
		"checks": {"lane": [{"name": "built", "command": ["grep", "source", "built", "node_modules/member/index.js"]}]}}`
	w := newWorld(t, ".gitignore", "node_modules\nbuilt\n", "member/package.json", `{"name": "member"}`, "member/index.js", "source\n",
		"package.json", `{"workspaces": ["member"], "scripts": {"postinstall": "cp node_modules/member/index.js built"}}`,
		".laneward/project.json", fmt.Sprintf(settings, "[]", `[["npm", "install", "--no-package-lock"]]`))
	w.contains(w.ok("init", "--mounts-only"), "Node")
	advice := decode[views.Baseline](w, w.ok("baseline", "--json")).InstallAdvice
	if len(advice) != 1 {
		t.Fatalf("got %q", advice)
	}

	install, err := json.Marshal(advice[0].Install)
	w.noError(err)
	setup, err := json.Marshal(advice[0].Setup)
	w.noError(err)
	w.write(".laneward/project.json", fmt.Sprintf(settings, install, setup))
	w.contains(w.ok("baseline", "--json"), `"status": "passed"`, `"install_advice": []`)
}

func (w *world) noTraceOfBaseline() {
	w.t.Helper()
	lanes := decode[[]report](w, w.ok("ls", "--json"))
	if refs := w.git("for-each-ref", "--format=%(refname)"); len(lanes) > 0 || refs != "refs/heads/main" || strings.Contains(w.git("worktree", "list"), "\n") {
		w.t.Errorf("baseline has left %d lanes, a worktree, or one of the refs %q", len(lanes), refs)
	}
}

func TestAKilledBaselineLeavesNothing(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "slow", "command": ["sleep", "600"]}]}}`)
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		p := w.background("baseline")
		p.await("check slow")
		if lanes := w.ok("ls"); lanes != "" {
			t.Errorf("it is listed: %s", lanes)
		}
		p.end(sig)
		w.noTraceOfBaseline()
		w.awaitNoContainers()
	}
}

func TestAFailedCheckSaysHowItDoesOnTheBase(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", partlyRed)
	lanes := 0
	run := func(runsOnBase bool, flags ...string) {
		t.Helper()
		lanes++
		r := w.failed(w.run(fmt.Sprint("l", lanes), "echo b > src/a.txt", append(flags, "--own", "src")...), lane.KindCheck, "red")
		if r.Checks[0].OnBase != lane.CheckFailed || r.Checks[1].OnBase != lane.CheckPassed || strings.Contains(r.stderr, ", on the base") != runsOnBase {
			t.Fatalf("should the checks have run on the base? %v\n%s", runsOnBase, r)
		}
	}
	run(true)
	run(false)
	w.contains(w.ok("show", "l2"), "red exited with code 3; it also fails on the base", "green exited with code 1; it passes on the base")
	run(true, "--env", "MODE=other")
	w.write(".laneward/project.json", strings.Replace(partlyRed, "exit 3", "exit 4", 1))
	run(true)
	w.commit()
	w.laneward("baseline")
	run(false)
}
