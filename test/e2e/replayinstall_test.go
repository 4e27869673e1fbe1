package e2e

import (
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestInstallStepsAreReplayed(t *testing.T) {
	// The step fails if it sees a file that is not its input, or if the list has no line with "ok".
	w := newWorld(t, ".gitignore", "deps\n", "list", "ok 1\n", "check", "#!/bin/sh\ncmp list deps/got\n", ".laneward/project.json", `{"version": 1,
		"install": [{"command": ["sh", "-c", "test ! -e check && mkdir deps && grep ok list > deps/got"], "inputs": ["list"]}],
		"setup": [["test", "-d", "deps"]], "checks": {"lane": [{"name": "test", "command": ["./check"]}]}}`)
	ci := w.elsewhere()
	replays := func(id string, lines ...string) {
		t.Helper()
		w.contains(ci.ok("replay", w.bundle(id), "--offline"), lines...)
	}

	w.completed(w.run("upgrades", "echo ok 2 > list", "--own", "."))
	replays("upgrades", "completed, as recorded", "✓ install     passed      passed", "✓ setup       passed      passed")

	w.failed(w.run("breaks", "echo bad > list", "--own", "."), lane.KindSetup, "before the checks")
	replays("breaks", "failed, as recorded", "✓ install     failed (step 1, exit 1)", "✓ setup       skipped")

	w.write("list", "bad\n")
	w.commit()
	w.failed(w.run("unstarted", "true", "--own", "."), lane.KindSetup, "exited with code 1")
	replays("unstarted", "failed, as recorded", "✓ install     failed (step 1, exit 1)")
}
