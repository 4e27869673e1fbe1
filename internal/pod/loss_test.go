package pod_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// leaveOnCluster starts a lane, and ends its conductor once its agent has come to the gate.
func (f *fixture) leaveOnCluster(script ...string) (open func()) {
	reached, open := f.gate()
	f.Add(f.remote("fix", script...))
	stop := f.conduct()
	<-reached
	eventually(f.t, "home knows that its agent runs", func() bool { return f.Lane("fix").Phase() == "agent" })
	stop()
	return open
}

func (f *fixture) awaitStatus(status lane.Status) *lane.Lane {
	f.t.Helper()
	eventually(f.t, "it is "+string(status), func() bool { return f.Lane("fix").Status == status })
	return f.Lane("fix")
}

func TestJobGoesOnWithoutItsConductor(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	open := f.leaveOnCluster("echo once", "gate", "write src/a.txt new")

	if shown, err := f.Runner.Reports.Show(t.Context(), "fix"); err != nil || shown.Status != lane.Running {
		t.Fatalf("got %+v, %v", shown, err)
	}
	_, checkErr := f.Runner.Check(t.Context(), "fix", nil, nil)
	_, removeErr := f.Runner.Remove(t.Context(), "fix", true)
	if !errors.Is(checkErr, store.ErrBusy) || !errors.Is(removeErr, store.ErrBusy) {
		t.Errorf("check gave %v, and rm %v", checkErr, removeErr)
	}
	f.Add(f.Request("rival", "exit 0"))
	if _, why, _ := f.Runner.Reports.CanStart(t.Context(), "rival"); !strings.Contains(why, "overlap") {
		t.Errorf("a lane on the same paths is held by %q", why)
	}

	open()
	eventually(t, "the pod has its verdict", func() bool { return f.cluster.hasVerdict(t) })
	f.conduct()
	l := f.awaitStatus(lane.Completed)
	if attempts, err := f.Runner.Store.Attempts(t.Context(), "fix"); err != nil || len(attempts[0].Result.Reasons) > 0 {
		t.Errorf("its history is %+v, %v", attempts, err)
	}
	created, _ := f.cluster.jobs()
	if l.Attempts != 1 || len(created) != 1 || strings.Count(f.logs(), "\nonce\n") != 1 || f.fileA() != "new\n" {
		t.Errorf("got %+v after %d Jobs\n%s", l, len(created), f.logs())
	}
}

func TestConductorTakesOverFromARunThatEnds(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	reached, open := f.gate()
	ctx, hangUp := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = f.Runner.Run(ctx, f.remote("fix", "gate"), container.Streams{Stdout: io.Discard})
	}()
	<-reached
	f.conduct()
	hangUp()
	<-ended
	open()
	f.awaitStatus(lane.Completed)
	if runs := f.cluster.runtime.Runs("do"); runs != 1 {
		t.Errorf("its agent ran %d times", runs)
	}
}

func TestRunFollowsAJobAndSetsAsideEditsAtHome(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	open := f.leaveOnCluster("gate", "write src/a.txt new")
	writeFile(t, filepath.Join(f.Lane("fix").Dir, "work/src/a.txt"), "by hand\n")
	open()

	changed := f.remote("fix", "exit 0")
	if _, err := f.Runner.Run(t.Context(), changed, container.Streams{Stdout: io.Discard}); err == nil || !strings.Contains(err.Error(), "flags cannot change") {
		t.Errorf("another command gave %v", err)
	}
	if got := f.Run(f.remote("fix", "gate", "write src/a.txt new")); got.Status != lane.Completed || f.fileA() != "new\n" {
		t.Errorf("got %+v", got)
	}
	if aside := allText(filepath.Join(f.Lane("fix").Dir, "aside")); aside != "by hand\n" {
		t.Errorf("set aside %q", aside)
	}
}

func TestEvictionKeepsTheWorkAndCostsNoAttempt(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	reached, _ := f.gate()
	f.cluster.runtime.Programs["go-on"] = func(call *containertest.Call, _ []string) int {
		if call.Run("grep", "half", "src/a.txt") == 0 {
			return call.Run("write", "src/b.txt", "rest")
		}
		return call.Run("do", "write src/a.txt half", "gate")
	}
	f.Add(f.remote("fix", "go-on"))
	f.conduct()
	<-reached
	f.cluster.latest().terminate()

	l := f.awaitStatus(lane.Completed)
	if created, left := f.cluster.jobs(); l.Attempts != 1 || len(l.Verdict.Changed) != 2 || len(created) != 2 || left != 0 {
		t.Errorf("got %+v after %d Jobs", l, len(created))
	}
}

func TestLostPodCostsNoAttemptAndExcusesNothing(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	reached, _ := f.gate()
	var runs atomic.Int32
	f.cluster.runtime.Programs["push-once"] = func(call *containertest.Call, _ []string) int {
		if runs.Add(1) > 1 {
			return 0
		}
		return call.Run("do", "git push", "echo pushed", "gate")
	}
	f.Add(f.remote("fix", "push-once"))
	f.conduct()
	<-reached
	eventually(t, "its log is at home", func() bool { return strings.Contains(f.logs(), "\npushed\n") })
	f.cluster.vanish(kube.State{Phase: kube.Absent})

	l := f.awaitStatus(lane.Failed)
	if l.Attempts != 1 || runs.Load() != 2 || l.Verdict.Reasons[0].Kind != lane.KindGit {
		t.Errorf("got %+v after %d runs", l, runs.Load())
	}
}

func TestPodThatWouldOnlyDieAgainStopsTheLane(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.leaveOnCluster("gate")
	f.cluster.vanish(kube.State{Phase: kube.Ended, Why: "its pod ran out of memory", NeedsPerson: true})
	_, err := f.Runner.RunQueued(t.Context(), "fix", false)
	if l := f.Lane("fix"); err == nil || !l.Paused || l.Attempts != 0 || l.Job != nil || !strings.Contains(l.Trouble, "out of memory") {
		t.Errorf("got %+v, %v", l, err)
	}
}

func TestUnscheduledPodSaysWhy(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.cluster.waitingFor = "no node has room"
	f.Add(f.remote("fix", "exit 0"))
	f.conduct()
	eventually(t, "it says why", func() bool { return f.Lane("fix").Job != nil && f.Lane("fix").Job.HeldBy == "no node has room" })

	if _, err := f.Runner.Stop(t.Context(), "fix"); err != nil {
		t.Fatal(err)
	}
	if _, left := f.cluster.jobs(); left != 0 || !f.Lane("fix").Paused {
		t.Errorf("got %+v, with %d Jobs left", f.Lane("fix"), left)
	}
}

func TestUnreachableClusterIsAnErrorAtTheStartAndAWaitLater(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	reached, open := f.gate()
	f.cluster.cut(true)
	got, err := f.Runner.Run(t.Context(), f.remote("fix", "gate"), container.Streams{Stdout: io.Discard})
	if !errors.Is(err, kube.ErrUnreachable) || got.Status != lane.Pending || f.Lane("fix").Job != nil {
		t.Fatalf("got %+v, %v", got, err)
	}

	f.cluster.cut(false)
	f.conduct()
	<-reached
	f.cluster.cut(true)
	eventually(t, "it says so", func() bool { return strings.Contains(f.Lane("fix").Job.HeldBy, "does not answer") })
	open()
	f.cluster.cut(false)
	f.awaitStatus(lane.Completed)
	if runs := f.cluster.runtime.Runs("do"); runs != 1 {
		t.Errorf("its agent ran %d times", runs)
	}
}

func TestStopBringsTheWorkHome(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.leaveOnCluster("write src/a.txt half", "gate")

	f.cluster.cut(true)
	if _, err := f.Runner.Stop(t.Context(), "fix"); err == nil || f.Lane("fix").Status != lane.Running {
		t.Fatalf("a stop that did not arrive gave %v", err)
	}
	f.cluster.cut(false)
	f.conduct() // it finds the request
	l := f.awaitStatus(lane.Pending)
	if _, left := f.cluster.jobs(); !l.Paused || l.Attempts != 0 || left != 0 || f.fileA() != "half\n" {
		t.Errorf("got %+v, with %d Jobs left", l, left)
	}
}

func TestForcedStopGivesUpThePod(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.leaveOnCluster("gate")
	f.cluster.cut(true)
	if _, err := f.Runner.ForceStop(t.Context(), "fix"); err != nil {
		t.Fatal(err)
	}
	if l := f.Lane("fix"); l.Status != lane.Pending || !l.Paused || l.Job != nil {
		t.Errorf("got %+v", l)
	}
	f.WantMessage("kubectl --context team --namespace lanes delete job")
}

func TestAllowAndRevokeReachAPodThatNothingFollows(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	address := server.Listener.Addr().String()
	f.configure(fmt.Sprintf(`"private_domains": [%q], %s`, address, clusterSettings))
	calls := make(chan *containertest.Call, 1)
	f.cluster.runtime.Programs["lend"] = func(call *containertest.Call, _ []string) int {
		calls <- call
		return 0
	}
	f.leaveOnCluster("lend", "gate")
	call := <-calls
	reaches := func() bool {
		conn, err := call.Dial(layout.ProxyAddress)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprintf(conn, "GET http://%s/ HTTP/1.1\r\nHost: %[1]s\r\nConnection: close\r\n\r\n", address)
		answer, _ := io.ReadAll(conn)
		return strings.HasPrefix(string(answer), "HTTP/1.1 200")
	}
	set := func(allowed bool) error {
		_, err := f.Runner.Allowlists.Set(t.Context(), allowlist.Scope{Lane: "fix"}, address, allowed, "test")
		return err
	}

	if reaches() {
		t.Fatal("it reached a server that is not allowed")
	}
	if err := set(true); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it reaches the server", reaches)

	f.cluster.cut(true)
	if err := set(false); err == nil || !strings.Contains(err.Error(), "fix has not got it") {
		t.Errorf("a revoke that did not arrive gave %v", err)
	}
	f.cluster.cut(false)
	if err := set(false); err != nil {
		t.Fatal(err)
	}
	eventually(t, "it is refused", func() bool { return !reaches() })
}

func TestPodLostDuringCollectionIsJudgedAgain(t *testing.T) {
	for last, want := range map[string]lane.Status{"exit 10": lane.WaitingApproval, "git push": lane.Failed} {
		t.Run(last, func(t *testing.T) {
			f := newFixture(t, gittest.Files{})
			var isLost atomic.Bool
			f.intercept(func(route string, _ *http.Response) error {
				if route != wire.AskHome || isLost.Swap(true) {
					return nil
				}
				f.cluster.vanish(kube.State{Phase: kube.Absent})
				return io.ErrUnexpectedEOF
			})
			f.agent(does("write src/a.txt new", last))
			got := f.Run(f.remote("fix", "agent"))
			if runs := f.cluster.runtime.Runs("do"); got.Status != want || got.Attempts != 1 || f.Lane("fix").Failures != 1 || runs != 1 || !isLost.Load() {
				t.Errorf("got %+v after %d runs", got, runs)
			}
		})
	}
}

func TestAgentMayMendTheSetupThatItBrokeInAnotherPlace(t *testing.T) {
	for name, isRemote := range map[string][2]bool{"two pods": {true, true}, "a pod, then here": {true, false}, "here, then a pod": {false, true}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, gittest.Files{config.ProjectFile: `{"version": 1, "setup": [["grep", "o", "src/a.txt"]]}`})
			f.agent(does("write src/a.txt half", "exit 1"), does("write src/a.txt done"))
			for _, remote := range isRemote {
				req := f.Request("fix", "agent")
				req.Spec.Remote = &remote
				f.Run(req)
			}
			if l := f.Lane("fix"); l.Status != lane.Completed || l.Attempts != 2 {
				t.Errorf("got %+v\n%s", l.Verdict, f.Messages())
			}
		})
	}
}

func TestSetupThatNeverPassedKeepsTheAgentFromStarting(t *testing.T) {
	f := newFixture(t, gittest.Files{config.ProjectFile: `{"version": 1, "setup": [["grep", "absent", "src/a.txt"]]}`})
	f.agent(does())
	for range 2 {
		if got := f.Run(f.remote("fix", "agent")); got.Reasons[0].Kind != lane.KindSetup || f.cluster.runtime.Runs("do") > 0 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestRunSaysThatNothingFollowsTheLaneThatItWaitsFor(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.leaveOnCluster("gate")
	overlaps, comesAfter := f.Request("overlaps", "exit 0"), f.Request("after", "exit 0")
	comesAfter.Spec.After = []string{"fix"}
	for words, req := range map[string]runner.Request{"whose Job nothing follows": overlaps, "a Job that nothing follows": comesAfter} {
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		running.Go(func() { _, _ = f.Runner.Run(ctx, req, container.Streams{Stdout: io.Discard}) })
		eventually(t, "it says "+words, func() bool { return strings.Contains(f.Messages(), words+": laneward run fix") })
		cancel()
		running.Wait()
	}
}
