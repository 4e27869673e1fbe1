package runner_test

import (
	"context"
	"errors"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestStopEndsTheAgentAndKeepsItsWork(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	wait := runUntil(t.Context(), t, f, f.Request("a", "write src/a.txt half", "wait"), addWait(f))

	if wasBusy, err := f.Runner.Stop(t.Context(), "a"); !wasBusy || err != nil {
		t.Errorf("got %t, %v", wasBusy, err)
	}
	if err := wait(); !errors.Is(err, store.ErrStopped) {
		t.Errorf("the run ended with %v", err)
	}
	got := f.Runner.Reports.Of(f.Lane("a"))
	if got.Status != lane.Pending || !got.Stopped || got.Attempts != 0 || gittest.Read(t, got.Worktree)["src/a.txt"] != "half\n" {
		t.Errorf("got %+v", got)
	}

	// Work that the agent never finished does not pass.
	got, err := f.Runner.Check(t.Context(), "a", nil, nil)
	check(t, err)
	wantStatus(t, got, lane.Failed)
}

func TestOnlyAPersonsSignalPausesALane(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	started := addWait(f)
	for signal, wantPaused := range map[syscall.Signal]bool{syscall.SIGINT: true, syscall.SIGTERM: false} {
		ctx, cancel := context.WithCancelCause(t.Context())
		wait := runUntil(ctx, t, f, f.Request("a", "wait"), started)
		interrupt := sandbox.Interrupt{Signal: signal}
		cancel(interrupt)
		err := wait()
		if l := f.Lane("a"); !errors.Is(err, interrupt) || l.Status != lane.Pending || l.Paused != wantPaused || l.Trouble != "" {
			t.Errorf("%v: got %+v, %v", signal, l, err)
		}
	}
}

func TestALaneThatWasStoppedInItsChecksDoesNotRunItsAgentAgain(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["wait"]}]}}`})
	wait := runUntil(t.Context(), t, f, f.Request("a", "write src/a.txt new"), addWait(f))
	_, err := f.Runner.Stop(t.Context(), "a")
	check(t, err)
	if err := wait(); !errors.Is(err, store.ErrStopped) {
		t.Fatalf("the run ended with %v", err)
	}

	f.Runtime.Programs["wait"] = func(*containertest.Call, []string) int { return 0 }
	got := f.Run(runner.Request{ID: "a"})
	if runs := f.Runtime.Runs("do"); got.Status != lane.Completed || got.Attempts != 1 || runs != 1 {
		t.Errorf("the agent ran %d times for %+v", runs, got)
	}
}

func TestStopLeavesAVerdictAndRefusesAnUnknownLane(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "exit 0"))
	wasBusy, err := f.Runner.Stop(t.Context(), "a")
	if l := f.Lane("a"); wasBusy || err != nil || l.Status != lane.Completed || l.Paused {
		t.Errorf("got %t, %v, %+v", wasBusy, err, l)
	}
	for _, id := range []string{"unknown", "../a"} {
		if _, err := f.Runner.Stop(t.Context(), id); !fault.IsInput(err) {
			t.Errorf("%s: got %v", id, err)
		}
	}
}
