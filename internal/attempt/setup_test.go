package attempt_test

import (
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
)

func TestSetupRunsInTheWorktreeOnceAndItsFilesAreNotTheAgents(t *testing.T) {
	f := newFixture(t, `"setup": [["install"]]`)
	inWorktree := 0
	f.Runtime.Programs["install"] = func(call *containertest.Call, _ []string) int {
		if !onCopy(call) {
			inWorktree++
		}
		return call.Run("write", "deps/lib.txt", "installed")
	}
	f.Runtime.Programs["end"] = inTurn("exit 1", "grep installed deps/lib.txt", "grep installed deps/lib.txt")
	req := f.Request("a", "end")
	req.Spec.Attempts = 2

	wantOutcome(t, run(f, req), lane.Completed, 2)
	l := run(f, req)
	wantOutcome(t, l, lane.Completed, 3)
	if inWorktree != 1 || len(l.Verdict.Changed) != 0 {
		t.Errorf("setup ran %d times in the worktree, and the change is %q", inWorktree, l.Verdict.Changed)
	}
}

func TestLanesShareWhatSetupDownloadedUntilThatIsDeleted(t *testing.T) {
	f := newFixture(t, `"setup": [["install"]]`)
	downloads := 0
	f.Runtime.Programs["install"] = func(call *containertest.Call, _ []string) int {
		if len(call.Spec.HomeLayers) == 0 {
			downloads++
		}
		return 0
	}

	a := run(f, f.Request("a", "exit 0"))
	b := run(f, f.Request("b", "exit 0"))
	if downloads != 1 || a.Snapshot == "" || b.Snapshot != a.Snapshot {
		t.Fatalf("%d downloads made the snapshots %q and %q", downloads, a.Snapshot, b.Snapshot)
	}

	must(t, f.Runner.Containers.RemoveAll(files.Snapshots(f.Runner.Dirs.Cache(a.Repository))))
	wantOutcome(t, run(f, f.Request("a", "exit 0")), lane.Completed, 2)
	if downloads != 2 {
		t.Errorf("there were %d downloads", downloads)
	}
}

func TestAFailedSetupEndsTheLaneBeforeItsAgent(t *testing.T) {
	t.Parallel()
	for name, failsOnCopy := range map[string]bool{"while it downloads": true, "in the worktree": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, `"setup": [["install", "all"]]`, goodCheck)
			broken := true
			f.Runtime.Programs["install"] = func(call *containertest.Call, _ []string) int {
				if broken && onCopy(call) == failsOnCopy {
					return call.Run("do", "echo no such package", "exit 4")
				}
				return 0
			}
			req := f.Request("a", "write src/a.txt good")
			req.Spec.Attempts = 3

			l := run(f, req)
			wantOutcome(t, l, lane.Failed, 1, lane.KindSetup)
			want := lane.Reason{Kind: lane.KindSetup, Step: "install all", ExitCode: 4, Output: "no such package", Detail: "install all exited with code 4"}
			if got := l.Verdict.Reasons[0]; got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if f.Runtime.Runs("do") != 0 || f.Runtime.Runs("grep") != 0 {
				t.Error("the agent or the check ran")
			}

			broken = false
			wantOutcome(t, run(f, req), lane.Completed, 2)
		})
	}
}

func TestAFailedMigrationCountsAsAFailedSetup(t *testing.T) {
	f := newFixture(t)
	f.Runtime.Programs["migrate"] = inTurn("exit 2", "exit 0")
	f.Add(f.Request("a", "exit 0"))
	locked, err := f.Runner.Recovery.Lock(t.Context(), "a")
	must(t, err)
	defer locked.Unlock()
	p, err := f.Runner.Planner.Plan(t.Context(), locked.Lane)
	must(t, err)
	// In the settings, a migration would also start the server, and that needs Podman.
	p.Services.Database().Migrate = []string{"migrate"}
	session, err := f.Runner.Supervisor.Open(t.Context(), locked, p)
	must(t, err)
	defer func() { must(t, session.Close(t.Context(), nil)) }()

	failure, err := session.SetUp(t.Context())
	if err != nil || failure == nil || failure.Kind != lane.KindSetup || failure.Step != "migrate" || f.Lane("a").Migrated {
		t.Fatalf("got %+v, %v", failure, err)
	}
	failure, err = session.SetUp(t.Context())
	if err != nil || failure != nil || !f.Lane("a").Migrated {
		t.Errorf("the second time, got %+v, %v", failure, err)
	}
}
