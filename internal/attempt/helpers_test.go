package attempt_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) {
	if err := trustMockAPI(); err != nil {
		panic(err)
	}
	runnertest.Main(m)
}

// goodCheck declares one check, which passes once src/a.txt says "good".
const goodCheck = `"checks": {"lane": [{"name": "test", "command": ["grep", "good", "src/a.txt"]}]}`

// newFixture runs the test in parallel, on a repository that has src/a.txt and
// those members in its project.json.
func newFixture(t *testing.T, members ...string) *runnertest.Fixture {
	t.Helper()
	t.Parallel()
	return runnertest.New(t, gittest.Files{
		"src/a.txt":        "old\n",
		config.ProjectFile: "{" + strings.Join(members, ", ") + "}",
	})
}

var unattended = container.Streams{Stdout: io.Discard}

// run runs a lane to its verdict, and returns its record.
func run(f *runnertest.Fixture, req runner.Request) *lane.Lane {
	f.Run(req)
	return f.Lane(req.ID)
}

// tryRun is for a run that may end in an error.
func tryRun(ctx context.Context, f *runnertest.Fixture, req runner.Request) error {
	_, err := f.Runner.Run(ctx, req, unattended)
	return err
}

// runInBackground starts a lane. Call wait for the error of its run.
func runInBackground(t *testing.T, f *runnertest.Fixture, req runner.Request) (wait func() error) {
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = tryRun(t.Context(), f, req)
	}()
	t.Cleanup(func() { <-done })
	return func() error {
		<-done
		return err
	}
}

// wantOutcome stops the test unless l has that status after that many attempts, for reasons of those kinds.
func wantOutcome(t *testing.T, l *lane.Lane, status lane.Status, attempts int, kinds ...lane.Kind) {
	t.Helper()
	var got []lane.Kind
	for _, reason := range l.Reasons() {
		got = append(got, reason.Kind)
	}
	if l.Status != status || l.Attempts != attempts || !slices.Equal(got, kinds) {
		t.Fatalf("lane %s is %s after %d attempts, for %+v; want %s after %d, for %v", l.ID, l.Status, l.Attempts, l.Reasons(), status, attempts, kinds)
	}
}

func wantText(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in:\n%s", part, text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually reports whether condition comes true before ctx ends or half a minute has passed.
func eventually(ctx context.Context, condition func() bool) bool {
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func awaitMessage(t *testing.T, f *runnertest.Fixture, part string) {
	t.Helper()
	if !eventually(t.Context(), func() bool { return strings.Contains(f.Messages(), part) }) {
		t.Fatalf("%q never came:\n%s", part, f.Messages())
	}
}

// onCopy reports whether a command runs on a clean copy, and not in the lane's own worktree.
func onCopy(call *containertest.Call) bool {
	return filepath.Base(filepath.Dir(call.Worktree().Source)) == "copy"
}

// inTurn is a program that runs the first line on its first call, the second on the next, and so on.
func inTurn(lines ...string) containertest.Program {
	return func(call *containertest.Call, _ []string) int {
		if len(lines) == 0 {
			fmt.Fprintln(call.Stdout, "called too often")
			return 99
		}
		line := lines[0]
		lines = lines[1:]
		return call.Run("do", line)
	}
}
