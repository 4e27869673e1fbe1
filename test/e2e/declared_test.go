package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

const failingCheck = `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["false"]}]}}`

func TestChecksCannotGoUnnoticed(t *testing.T) {
	w := newWorld(t)
	w.git("branch", "bare")
	w.write(".laneward/project.json", failingCheck)
	w.commit()
	w.add("a", "echo ran")
	w.add("queued", "true")
	w.failed(w.run("judged", "true"), lane.KindCheck, "test")

	w.git("switch", "-q", "bare")
	w.refused("had: the check test", "run", "a")
	w.refused("laneward check judged --accept settings", "check", "judged")
	w.held("a", "--accept settings")
	w.must(w.sh("a", "true")) // which judges nothing
	w.ok("stop", "a")
	conductor := w.conduct()
	w.awaitRecord("queued", "is held", func(l *lane.Lane) bool { return strings.Contains(l.Trouble, "had: the check test") })
	w.ok("stop", "queued")
	w.ok("retry", "queued", "--accept", "settings")
	w.awaitStatus("queued", lane.Completed)
	conductor.end(syscall.SIGTERM)
	if w.timesLogged("a", "ran") != 0 {
		t.Error("the agent ran")
	}

	w.git("switch", "-q", "main")
	w.failed(w.report(w.laneward("run", "a", "--json")), lane.KindCheck, "test")
	w.write(".laneward/project.json", strings.Replace(failingCheck, "false", "true", 1))
	w.contains(w.completed(w.report(w.laneward("check", "a", "--json"))).stderr, "the settings have changed the check test")
	w.contains(w.ok("show", "a"), "! settings   changed since the lane was added: the check test")
}

func TestALaneWithNoRecordOfItsChecksGoesByItsBase(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", failingCheck)
	w.add("a", "true")
	s := w.store()
	l, err := s.Get(t.Context(), "a")
	w.noError(err)
	l.Declared = nil // as in a state database of format 5
	w.noError(s.Put(t.Context(), l))
	w.git("rm", "-qr", ".laneward")
	w.refused("had: the checks of its base commit", "run", "a")
	w.git("reset", "-q", "--hard")
	w.failed(w.run("a", "true"), lane.KindCheck, "test")
}

func TestSetupCannotGoUnnoticed(t *testing.T) {
	w := newWorld(t)
	w.configure(`{"setup": [["true"], ["false"]]}`)
	w.add("a", "true")
	w.ok("retry", "a", "--accept", "settings") // as they are now, not as they will be
	w.configure(`{"setup": [["true"]]}`)
	w.refused("had: the setup command false", "run", "a")
	w.ok("run", "a", "--accept", "settings")
}

func TestNothingCheckedIsSaid(t *testing.T) {
	w := newWorld(t)
	w.contains(w.ok("run", "a", "--own", "src", "--", "touch", "src/b"), ", but NOTHING WAS CHECKED", "Nothing was checked")
	w.contains(w.ok("show", "a"), "NOTHING WAS CHECKED")
	w.contains(w.ok("ls"), "completed (unchecked)")
	w.contains(w.elsewhere().ok("replay", w.bundle("a"), "--offline"), "NOTHING WAS CHECKED")
	w.contains(strings.ToLower(w.laneward("apply", "a").String()), "nothing was checked")
	if !w.show("a").NothingChecked {
		t.Error("the JSON does not say so")
	}

	w.configure(strings.Replace(failingCheck, "false", "true", 1))
	if said := w.ok("check", "a") + w.ok("ls"); strings.Contains(strings.ToLower(said), "checked") || w.show("a").NothingChecked {
		t.Error(said)
	}
}
