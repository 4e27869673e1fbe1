package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestCheckNeedsWorkToJudge(t *testing.T) {
	w := newWorld(t)
	w.add("a", "touch src/a", "--own", "src")
	w.must(w.sh("a", "touch src/look"))
	w.refused("no agent has run", "check", "a")
	w.held("a", "")

	w.ok("add", "by-hand", "--own", "src")
	w.refused("no agent has run", "check", "by-hand")
	w.must(w.sh("by-hand", "touch src/b"))
	w.ok("check", "by-hand")
}

func TestARefusedGitCallOutlastsAKill(t *testing.T) {
	w := newWorld(t)
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		id := "after-" + sig.String()
		p := w.background("run", id, "--", "sh", "-c", "test -e ~/once && exit; touch ~/once; git commit; echo waiting; sleep 600")
		p.await("waiting\n")
		p.end(sig)
		w.sh(id, "git push") // the person's own, which does not count
		r := w.failed(w.report(w.laneward("run", id, "--json")), lane.KindGit, "git commit")
		if len(r.Reasons) != 1 || len(r.Refusals) != 1 {
			t.Error(r)
		}
	}
}

func TestRefusedGitCallsCanBeAccepted(t *testing.T) {
	w := newWorld(t)
	w.failed(w.run("a", "touch src/b; git add src || true", "--own", "src"), lane.KindGit, "git add")
	w.contains(w.ok("show", "a"), "laneward check a --accept git")
	w.failed(w.report(w.laneward("check", "a", "--json")), lane.KindGit, "git add")
	r := w.completed(w.report(w.laneward("check", "a", "--accept", "git", "--json")))
	if len(r.Refusals) != 1 || !slices.Equal(r.Accepted, []string{"git"}) {
		t.Error(r)
	}
	w.contains(w.ok("check", "a"), "refused, and accepted by you: git add src")
	w.contains(strings.Join(w.elsewhere().replay(0, w.bundle("a")).Trusted, "\n"), "accepted its refused git calls")

	// It excuses neither a later call, nor what was left for the person's git to run.
	w.failed(w.run("a", "git add src || true"), lane.KindGit, "git add")
	w.run("nested", "mkdir -p src/x/.git/objects src/x/.git/refs; echo 'ref: refs/heads/x' > src/x/.git/HEAD", "--own", "src")
	w.failed(w.report(w.laneward("check", "nested", "--accept", "git", "--json")), lane.KindGit, "src/x/.git")
}

func TestRunResumesAtTheVerdict(t *testing.T) {
	const slow = `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sleep", "600"]}]}}`
	w := newWorld(t, ".laneward/project.json", slow)
	for id, sig := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "retried": syscall.SIGINT, "checked": syscall.SIGKILL, "retasked": syscall.SIGKILL} {
		p := w.background("run", id, "--", "sh", "-ec", "echo ran")
		p.await("check test")
		p.end(sig)
	}
	w.write(".laneward/project.json", strings.Replace(slow, "600", "0", 1))
	w.ok("retry", "retried")
	w.ok("check", "checked")
	for id, r := range map[string]report{"killed": w.run("killed", "echo ran"), "retried": w.run("retried", "echo ran"), "checked": w.show("checked")} {
		if w.completed(r); r.Attempts != 1 || w.timesLogged(id, "ran") != 1 {
			t.Error(r)
		}
	}
	w.contains(w.completed(w.run("retasked", "echo another task")).stderr, "another task\n")
}

func TestAfterACheckThatWasCutShortTheAgentRunsOnlyIfItFails(t *testing.T) {
	const slow = `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sleep", "600"]}]}}`
	w := newWorld(t)
	for id, runs := range map[string]int{"true": 1, "false": 2} {
		settings := strings.Replace(failingCheck, "false", id, 1)
		w.write(".laneward/project.json", settings)
		w.run(id, "echo ran")
		w.write(".laneward/project.json", slow)
		p := w.background("check", id)
		p.await("check test\n")
		p.end(syscall.SIGINT)
		w.write(".laneward/project.json", settings)
		w.ok("retry", id)
		if r := w.run(id, "echo ran"); r.Attempts != runs || w.timesLogged(id, "ran") != runs {
			t.Error(r)
		}
	}
}

func TestRunTreatsALaneAsRetryDoes(t *testing.T) {
	w := newWorld(t, "brief", "Do it.\n")
	w.run("asks", "echo APPROVAL REQUIRED: may I")
	w.refused("waits for an answer", "run", "asks")
	if r := w.show("asks"); r.Status != lane.WaitingApproval || r.Attempts != 1 {
		t.Error(r)
	}

	for id, flags := range map[string][]string{"briefed": {"--brief", "brief"}, "bare": nil} {
		w.failed(w.run(id, "exit 7", flags...), lane.KindAgent, "code 7")
		w.contains(w.completed(w.run(id, "cat")).stderr, "THE LAST ATTEMPT FAILED", "the agent exited with code 7")
	}

	w.refused("is completed", "retry", "bare")
	if r := w.completed(w.show("bare")); r.Tree == "" {
		t.Error(r)
	}
}
