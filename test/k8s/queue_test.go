package k8s

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// This test is not parallel, since its pods take most of what a small node has.
func TestFiveLanesAtOnce(t *testing.T) {
	w := newWorld(t)
	s := w.newSwitchboard()
	w.commitCheck("ls part*/done.txt")
	ids := []string{"part1", "part2", "part3", "part4", "part5"}
	for _, id := range ids {
		w.ok(remote("add", id, s.script(fmt.Sprintf("call %s; mkdir %[1]s; echo made by %[1]s >%[1]s/done.txt", id)), "--own", id)...)
	}
	w.env = append(w.env, "MAX_ACTIVE_LANES=1")
	w.serve()

	var calls []*call
	for _, id := range ids {
		calls = append(calls, s.next(id))
	}
	for i, c := range calls {
		if !c.isWaiting() {
			t.Fatalf("the agent of %s had ended before the last one started", ids[i])
		}
	}
	if jobs := strings.Fields(w.kubectl("get", "jobs", "--output=name")); len(jobs) != len(ids) {
		t.Errorf("the Jobs are %q", jobs)
	}
	for _, c := range calls {
		c.answer("")
	}
	for _, id := range ids {
		if r := w.completed(w.awaitVerdict(id), 1); len(r.Checks) != 1 || r.Checks[0].Status != lane.CheckPassed {
			t.Errorf("the checks of %s are %+v", id, r.Checks)
		}
		w.contains(w.ok("diff", id), "+++ b/"+id+"/done.txt", "+made by "+id)
	}
	w.hasNoJobs()

	w.ok("integrate")
	if changed := w.git("status", "--porcelain"); changed != "" {
		t.Errorf("before any apply, the checkout has:\n%s", changed)
	}
	for _, id := range ids {
		w.ok("apply", id)
		w.holds(w.repo, id+"/done.txt", "made by "+id+"\n")
	}
}

func TestLaneAfterAnother(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.newSwitchboard()
	install := object{"command": []string{"sh", "-c", "mkdir deps; cp src/a.txt deps/"}, "inputs": []string{"src/a.txt"}}
	w.write(".gitignore", "deps\n", ".laneward/project.json", w.encode(object{"version": 1, "install": []object{install}}))
	w.commit()
	w.ok(remote("add", "first", s.script("call first; echo one >src/a.txt"), "--own", "src")...)
	w.ok(remote("add", "second", "mkdir docs; cp deps/a.txt docs/copy.txt", "--own", "docs", "--after", "first")...)
	w.serve()

	first := s.next("first")
	w.contains(w.show("second").HeldBy, "comes after first")
	first.answer("")
	second := w.completed(w.awaitVerdict("second"), 1)
	if !slices.Equal(second.Changed, []string{"docs/copy.txt"}) {
		t.Errorf("it changed %q", second.Changed)
	}
	w.ok("apply", "first")
	w.ok("apply", "second")
	w.holds(w.repo, "src/a.txt", "one\n", "docs/copy.txt", "one\n")
	w.hasNoJobs()
}

func TestOverlappingLanesTakeTurns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.newSwitchboard()
	w.ok(remote("add", "wide", s.script("call wide; echo wide >src/b.txt"), "--own", "src")...)
	w.ok(remote("add", "narrow", s.script("call narrow; echo narrow >src/a.txt"), "--own", "src/a.txt")...)
	w.ok(remote("add", "apart", "echo apart >README.md", "--own", "README.md")...)
	w.serve()

	// A lane that was added later runs from start to end while the one in between is held.
	wide := s.next("wide")
	w.completed(w.awaitVerdict("apart"), 1)
	if r := w.show("narrow"); r.Status != lane.Pending || !strings.Contains(r.HeldBy, "wide") || s.count("narrow") > 0 {
		t.Fatalf("it has not waited for its turn\n%s", r)
	}
	wide.answer("")
	narrow := s.next("narrow")
	w.completed(w.show("wide"), 1)
	narrow.answer("")
	w.completed(w.awaitVerdict("narrow"), 1)
	w.hasNoJobs()
}

func TestQuestionAndApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("../brief.md", "Paint it.\n")
	w.ok(remote("add", "ask", `
		if grep -q 'the blue one'; then
			echo blue >>src/a.txt
		else
			echo primed >src/a.txt; echo 'APPROVAL REQUIRED: which colour?'; exit 10
		fi`, "--own", "src", "--brief", "../brief.md")...)
	w.serve()

	if r := w.awaitVerdict("ask"); r.Status != lane.WaitingApproval || !strings.Contains(r.Question, "which colour?") {
		t.Fatalf("it has not asked\n%s", r)
	}
	w.hasNoJobs() // a question holds nothing on the cluster
	w.ok("approve", "ask", "Take the blue one.")
	r := w.completed(w.awaitVerdict("ask"), 2)
	w.holds(r.Worktree, "src/a.txt", "primed\nblue\n")
	w.hasNoJobs()
}
