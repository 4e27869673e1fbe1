package runner_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unchecked is a repository with no checks.
var unchecked = gittest.Files{"src/a.txt": "old\n"}

// checked is a repository whose one check passes once src/a.txt says "good".
var checked = gittest.Files{
	"src/a.txt":        "old\n",
	config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["grep", "good", "src/a.txt"]}]}}`,
}

// tryRun is Fixture.Run for a run that may fail.
func tryRun(t *testing.T, f *runnertest.Fixture, req runner.Request) (*report.Lane, error) {
	return f.Runner.Run(t.Context(), req, container.Streams{Stdout: io.Discard})
}

func wantStatus(t *testing.T, got *report.Lane, want lane.Status) {
	t.Helper()
	if got == nil || got.Status != want {
		t.Fatalf("got %+v, want a lane that is %s", got, want)
	}
}

// wantNoTrace expects that nothing is left of a lane: no record, directory or branch.
func wantNoTrace(t *testing.T, f *runnertest.Fixture, id string) {
	t.Helper()
	if _, err := f.Runner.Store.Get(t.Context(), id); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the record of %s: %v", id, err)
	}
	if dir := files.Dir(f.Runner.Dirs, id); fileio.Exists(dir) {
		t.Errorf("%s is left", dir)
	}
	if branch := gittest.Git(t, f.Repo, "branch", "--list", lane.BranchOf(id)); branch != "" {
		t.Errorf("the branch %s is left", branch)
	}
}

// addWait adds the program "wait", which runs until it is stopped. The channel has a value each time it starts.
func addWait(f *runnertest.Fixture) <-chan struct{} {
	started := make(chan struct{}, 8)
	f.Runtime.Programs["wait"] = func(call *containertest.Call, _ []string) int {
		started <- struct{}{}
		return call.Run("hang")
	}
	return started
}

// runUntil runs a lane in the background, and returns once started has a value. The result waits for the run's error.
func runUntil(ctx context.Context, t *testing.T, f *runnertest.Fixture, req runner.Request, started <-chan struct{}) (wait func() error) {
	t.Helper()
	ended := make(chan error, 1)
	go func() {
		_, err := f.Runner.Run(ctx, req, container.Streams{Stdout: io.Discard})
		ended <- err
	}()
	select {
	case <-started:
	case err := <-ended:
		t.Fatalf("the run ended too soon: %v", err)
	}
	return func() error { return <-ended }
}
