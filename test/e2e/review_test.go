package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// obeys is an agent that runs the last line of its prompt that begins with "> ".
const obeys = `eval "$(sed -n 's/^> //p' | tail -n 1)"`

// orders writes a brief for obeys, and returns the flags that give it to a lane which owns src.
func (w *world) orders(script string) []string {
	w.write("../brief.md", "> "+script+"\n")
	return []string{"--brief", "../brief.md", "--own", "src"}
}

func TestAConflictIsResolvedByARevision(t *testing.T) {
	w := newWorld(t, "src/a", "old\n", ".gitignore", "*.log\n",
		".laneward/project.json", `{"checks": {"lane": [{"name": "test", "command": ["grep", "-q", "lane", "src/a"]}]}}`)
	first := w.completed(w.run("a", obeys, w.orders("echo lane > src/a; echo notes > src/notes.log")...))
	w.write("src/a", "main\n", "docs/new", "new\n")
	w.commit()

	conflicted := w.report(w.laneward("rebase", "a", "--json"))
	w.failed(conflicted, lane.KindConflict, "src/a")
	w.contains(w.read(first.Worktree, "src/a"), "<<<<<<< lane/a\nlane\n=======\nmain\n")
	w.failed(w.report(w.laneward("check", "a", "--json")), lane.KindConflict, "src/a")

	// The lane's own git is on the new base, and its ignored file is still there.
	mend := `> git status --short; git show HEAD:src/a; cat src/notes.log; sed -i '/^[<=>]/d' src/a`
	mended := w.completed(w.report(w.laneward("revise", "a", mend, "--now", "--json")))
	w.contains(mended.stderr, " M src/a\nmain\nnotes\n")
	if !slices.Equal(mended.Changed, []string{"src/a"}) || mended.Attempts != 2 || mended.Behind != 0 {
		t.Error(mended)
	}
	w.contains(w.ok("diff", "a", "--attempt", "1"), "-old\n+lane\n")
	w.ok("apply", "a")
	if got := w.read(w.repo, "src/a"); got != "lane\nmain\n" {
		t.Errorf("the checkout has %q", got)
	}
}

func TestTheHubRevisesARunningLaneAndRebasesIt(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	hub := w.hub()
	w.add("a", obeys, w.orders("mkdir -p src; echo 1 > src/one; "+strings.ReplaceAll(untilReleased, "\n", " "))...)
	w.awaitWaiting("a", 1)

	hub.expect(http.StatusBadRequest, "POST /lanes/a/revise", `{"text": " "}`)
	hub.expect(http.StatusConflict, "POST /lanes/a/rebase", `{}`)
	w.contains(hub.expect(http.StatusOK, "POST /lanes/a/revise", `{"text": "> cp src/one src/two"}`), `"status":"running"`)
	w.release("a")
	if got := w.awaitStatus("a", lane.Completed); got.Attempts != 2 || len(got.Changed) != 2 {
		t.Fatal(got)
	}

	w.write("released", "now tracked\n")
	w.git("add", "--force", "released")
	w.commit()
	hub.expect(http.StatusConflict, "POST /lanes/a/rebase", `{"onto": "no-such-branch"}`)
	w.contains(hub.expect(http.StatusOK, "POST /lanes/a/rebase", ""), `"warnings":["released was in the way of the new base`)
	if got := w.awaitStatus("a", lane.Completed); got.Attempts != 2 || len(got.Changed) != 2 || got.Behind != 0 {
		t.Fatal(got)
	}
}
