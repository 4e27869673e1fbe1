package k8s

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// runsOrders is an agent that runs each answer of the switchboard as a command, and sends the output with its next call.
const runsOrders = `while order=$(call orders "$said"); [ "$order" != end ]; do said=$(sh -c "$order" 2>&1) || true; done`

// A puppet drives an agent that runsOrders.
type puppet struct {
	s       *switchboard
	waiting *call
}

func (s *switchboard) awaitPuppet() *puppet {
	s.w.t.Helper()
	return &puppet{s: s, waiting: s.next("orders")}
}

// run has the agent run a command, and returns what that printed.
func (p *puppet) run(command string) string {
	p.s.w.t.Helper()
	p.waiting.answer(command)
	p.waiting = p.s.next("orders")
	return p.waiting.text
}

// runUntil repeats a command until it prints want. A gate takes a moment to follow a change of policy.
func (p *puppet) runUntil(command, want string) {
	p.s.w.t.Helper()
	p.s.w.eventually(command+" prints "+want, func() bool { return strings.Contains(p.run(command), want) })
}

func (p *puppet) end() { p.waiting.answer("end") }

const blocked = "Laneward blocked"

func TestAllowAndRevoke(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var requests atomic.Int64
	site := w.serveHTTP(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(rw, "welcome")
	}))
	s := w.newSwitchboard(site)
	follower := w.background(remote("run", "net", s.script(runsOrders), "--own", "src")...)
	agent := s.awaitPuppet()

	fetch := "curl -sS http://" + site
	isBlocked := func() {
		t.Helper()
		before := requests.Load()
		w.contains(agent.run(fetch), blocked+" "+site, "laneward allow --lane net "+site)
		if requests.Load() != before {
			t.Error("a blocked request reached the site")
		}
	}
	allowAndRevoke := func(flags ...string) {
		t.Helper()
		isBlocked()
		w.ok(append([]string{"allow", site}, flags...)...)
		agent.runUntil(fetch, "welcome")
		w.ok(append([]string{"revoke", site}, flags...)...)
		agent.runUntil(fetch, blocked)
		isBlocked()
	}
	allowAndRevoke() // for the repository
	follower.kill()
	allowAndRevoke()
	allowAndRevoke("--lane", "net")

	follower = w.background("run", "net", "--json")
	follower.await("following its Job")
	allowAndRevoke("--lane", "net")
	agent.end()
	w.completed(w.report(follower.result()), 1)
	w.contains(w.ok("net", "log", "net"), site)
	w.hasNoJobs()
}

func TestClusterIsOutOfALanesReach(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.newSwitchboard(apiServer, registry)
	follower := w.background(remote("run", "reach", s.script(runsOrders), "--own", "src")...)
	agent := s.awaitPuppet()

	for _, target := range []struct{ address, curl string }{
		{apiServer, "curl -sS --insecure https://" + apiServer + "/version"},
		{registry, "curl -sS http://" + registry + "/v2/"},
	} {
		fetch := target.curl + " --write-out ' status %{http_code}'"
		if got := agent.run(fetch); strings.Contains(got, "status 200") || !strings.Contains(got, "403") {
			t.Errorf("through the gate, %s gave: %s", target.address, got)
		}
		w.ok("allow", "--lane", "reach", target.address)
		agent.runUntil(fetch, "status 200")
		// Even now the gate is the only way. Code 7 is a connection that failed.
		w.contains(agent.run(fetch+" --noproxy '*'"), "curl: (7)")
	}
	if got := agent.run("ls /sys/class/net; ls -d /run/secrets/kubernetes.io 2>/dev/null; env | grep KUBE"); got != "lo" {
		t.Errorf("the lane has more of the pod than a loopback device: %s", got)
	}
	agent.end()
	w.completed(w.report(follower.result()), 1)
}

func TestLogsAreLiveAndStopBringsWorkHome(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	s := w.newSwitchboard()
	w.ok(remote("add", "slow", s.script(`
		if [ -e src/last.txt ]; then exit; fi
		trap 'echo last >src/last.txt; exit 1' TERM
		echo edited >src/a.txt
		call first; echo; call second; echo
		sleep 3600 & wait`), "--own", "src")...)
	w.serve()

	first := s.next("first")
	logs := w.background("logs", "-f", "slow")
	one, two := randomWord(), randomWord()
	first.answer(one)
	logs.await(one)
	s.next("second").answer(two)
	logs.await(two)

	w.ok("stop", "slow")
	w.must(logs.result())
	r := w.show("slow")
	if r.Status != lane.Pending || !r.Stopped || r.Attempts != 0 {
		t.Errorf("it is not stopped with no attempt spent\n%s", r)
	}
	w.holds(r.Worktree, "src/a.txt", "edited\n", "src/last.txt", "last\n")
	w.hasNoJobs()

	w.ok("retry", "slow")
	w.completed(w.awaitVerdict("slow"), 1)
	w.contains(w.ok("diff", "slow"), "+edited", "+last")
}
