package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	views "github.com/laneward/laneward/internal/report"
)

func TestIntegrateFindsTheLanesThatClash(t *testing.T) {
	// The install step's input is changed by one lane, and the check needs the result.
	w := newWorld(t, ".gitignore", "installed\n", "deps", "1\n", "src/lib.sh", "greet() { :; }\n", ".laneward/project.json", `{"version": 1,
		"install": [{"command": ["cp", "deps", "installed"], "inputs": ["deps"]}],
		"checks": {"lane": [{"name": "test", "command": ["sh", "-ec", "cmp deps installed; for f in src/*.sh; do . ./$f; done"]}]}}`)
	w.completed(w.run("rename", "sed -i s/greet/hello/ src/lib.sh", "--own", "src"))
	w.completed(w.run("upgrade", "echo 2 > deps", "--own", "deps"))
	w.completed(w.run("caller", "echo greet > src/main.sh", "--own", "src"))

	clash := w.laneward("integrate", "--apply")
	if clash.code != 1 || w.git("status", "--porcelain") != "" {
		t.Error(clash)
	}
	w.contains(clash.stderr, "run 1: HEAD with rename, upgrade, caller")
	w.contains(clash.stdout, "caller fails together with rename", "greet: not found", "laneward rebase caller", "laneward integrate rename upgrade --apply")

	taken := decode[views.Integration](w, w.ok("integrate", "rename", "upgrade", "--apply", "--json"))
	if !taken.Applied || taken.CheckRuns != 0 || !slices.Equal(strings.Fields(w.git("diff", "--name-only")), []string{"deps", "src/lib.sh"}) {
		t.Errorf("got %+v", taken)
	}
	w.ok("rm", "upgrade") // it counts as applied
	w.contains(w.ok("apply", "caller"), "not the tree that was judged", "laneward integrate")
}

func TestAKilledIntegrateLosesNothing(t *testing.T) {
	const count = 400
	const settings = `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "-c", "sleep ${PAUSE:-0}"]}]}}`
	name := func(i int) string { return fmt.Sprintf("src/%d/%03d", i%2, i) }
	files := []string{".laneward/project.json", settings}
	for i := range count {
		files = append(files, name(i), "old\n")
	}
	w := newWorld(t, files...)
	w.completed(w.run("even", "sed -i s/old/new/ src/0/*", "--own", "src/0"))
	w.completed(w.run("odd", "sed -i s/old/new/ src/1/*", "--own", "src/1"))
	changed := func() int { return len(strings.Fields(w.git("diff", "--name-only"))) }
	// Any command clears up, also one that has nothing to do with lanes.
	clearUp := func() (messages string) {
		t.Helper()
		messages = w.laneward("secret", "ls").stderr
		litter, _ := filepath.Glob(filepath.Join(w.repo, ".git", "*laneward*"))
		if left := w.git("for-each-ref") + w.git("worktree", "list"); strings.Contains(left, "integrate-") || len(litter) > 0 {
			t.Fatalf("left: %s %s", left, litter)
		}
		return messages
	}

	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		p := w.background("integrate", "--apply", "--env", "PAUSE=600")
		p.await("check test")
		if r := p.end(sig); sig == syscall.SIGINT && r.code != 130 {
			t.Error(r)
		}
		clearUp()
		w.awaitNoContainers()
	}

	// Among the files. On a loaded machine the kill can come too late; then it is tried again.
	for try := 0; ; try++ {
		hasBegun := func() bool { return w.read(w.repo, name(2)) != "old\n" }
		w.background("integrate", "even", "odd", "--apply").killAfter(hasBegun, 0)
		messages := clearUp()
		if changed() == 0 {
			w.contains(messages, "is now undone", "laneward integrate --apply")
			break
		}
		if changed() != count || try == 10 {
			t.Fatalf("after %d tries, %d files are changed", try, changed())
		}
		w.git("checkout", "--", ".")
	}

	result := decode[views.Integration](w, w.ok("integrate", "--apply", "--json"))
	if result.CheckRuns != 0 || changed() != count {
		t.Errorf("%d files are changed by %+v", changed(), result)
	}
}
