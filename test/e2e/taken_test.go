package e2e

import (
	"strings"
	"testing"

	views "github.com/laneward/laneward/internal/report"
)

func TestAppliedLanesAreListedAndRemoved(t *testing.T) {
	w := newWorld(t)
	w.write("../brief", "Add a file.\n2\n3\n4\n5\nthe sixth line\n")
	const say = `printf '\033]0;title\007Added it for %s.\n' "$BUILD"`
	a := w.completed(w.run("a", "echo a > src/a.new; "+say, "--own", "src", "--brief", "../brief", "--env", "BUILD=abcd1234efgh5678"))
	if a.Summary != "Added it for ********." || a.Applied {
		t.Errorf("the summary is %q, and applied is %t", a.Summary, a.Applied)
	}
	w.completed(w.run("stacked", "echo b > src/b.new", "--own", "src", "--after", "a"))
	w.ok("apply", "a")
	w.commit()

	w.contains(w.ok("ls", "--here"), "BEHIND", "completed (applied)")
	listed := decode[[]views.Lane](w, w.ok("ls", "--status", "unapplied", "--json"))
	if len(listed) != 1 || listed[0].ID != "stacked" || listed[0].Behind != 1 {
		t.Errorf("got %+v", listed)
	}
	shown := w.ok("show", "a")
	w.contains(shown, "│ Add a file.", "and 1 more line", "│ Added it for ********.")
	if strings.Contains(shown, "sixth") {
		t.Errorf("show printed the whole brief:\n%s", shown)
	}
	w.refused("is not a status", "ls", "--status", "done")
	w.refused("takes no --force", "rm", "--applied", "--force")
	w.refused("ID is missing", "rm")

	w.add("waits", "true", "--after", "a")
	w.contains(w.ok("rm", "--applied"), "not removed: lane waits comes after a")
	w.ok("rm", "waits")
	w.contains(w.ok("rm", "--applied"), "a  removed")
	w.completed(w.report(w.laneward("show", "stacked", "--json")))
}
