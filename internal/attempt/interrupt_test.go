package attempt_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/fault"
)

// interruptOnce adds the program "interrupt". Its first call ends the context that
// interruptOnce returns, as that signal would. Later calls pass.
func interruptOnce(t *testing.T, f *runnertest.Fixture, signal syscall.Signal) context.Context {
	ctx, cancel := context.WithCancelCause(t.Context())
	f.Runtime.Programs["interrupt"] = func(call *containertest.Call, _ []string) int {
		if ctx.Err() != nil {
			return 0
		}
		cancel(sandbox.Interrupt{Signal: signal})
		return call.Run("hang")
	}
	return ctx
}

func wantInterrupt(t *testing.T, err error) {
	t.Helper()
	if _, ok := errors.AsType[sandbox.Interrupt](err); !ok {
		t.Fatalf("got %v, want an interrupt", err)
	}
}

func TestAnInterruptedAttemptCostsNothing(t *testing.T) {
	t.Parallel()
	// The conductor starts a lane again after a shutdown, but not after the person has stopped it.
	for signal, paused := range map[syscall.Signal]bool{syscall.SIGINT: true, syscall.SIGTERM: false} {
		t.Run(signal.String(), func(t *testing.T) {
			f := newFixture(t, goodCheck)
			ctx := interruptOnce(t, f, signal)
			f.Runtime.Programs["work"] = inTurn("write src/a.txt good", "exit 0")
			req := f.Request("a", "work", "interrupt")

			wantInterrupt(t, tryRun(ctx, f, req))
			l := f.Lane("a")
			wantOutcome(t, l, lane.Pending, 0)
			if l.Paused != paused || l.Trouble != "" || l.Failures != 0 {
				t.Errorf("paused %t, trouble %q, %d failures", l.Paused, l.Trouble, l.Failures)
			}
			wantOutcome(t, run(f, req), lane.Completed, 1)
		})
	}
}

func TestCheckDoesNotPassTheWorkOfAnInterruptedAgent(t *testing.T) {
	f := newFixture(t, goodCheck)
	ctx := interruptOnce(t, f, syscall.SIGINT)
	wantInterrupt(t, tryRun(ctx, f, f.Request("a", "write src/a.txt good", "interrupt")))

	_, err := f.Runner.Check(t.Context(), "a", nil, nil)
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.Failed, 0, lane.KindAgent)
}

func TestAnInterruptDoesNotExcuseARefusedGitCall(t *testing.T) {
	f := newFixture(t)
	ctx := interruptOnce(t, f, syscall.SIGINT)
	f.Runtime.Programs["work"] = inTurn("git push", "exit 0")
	req := f.Request("a", "work", "interrupt")

	wantInterrupt(t, tryRun(ctx, f, req))
	wantOutcome(t, run(f, req), lane.Failed, 1, lane.KindGit)
}

func TestAFinishedAgentIsNotRunAgain(t *testing.T) {
	f := newFixture(t, `"checks": {"lane": [{"name": "test", "command": ["interrupt"]}]}`)
	ctx := interruptOnce(t, f, syscall.SIGTERM)
	req := f.Request("a", "write src/a.txt good")

	wantInterrupt(t, tryRun(ctx, f, req))
	wantOutcome(t, f.Lane("a"), lane.Pending, 0)
	wantOutcome(t, run(f, req), lane.Completed, 1)
	if agents, checks := f.Runtime.Runs("do"), f.Runtime.Runs("interrupt"); agents != 1 || checks != 2 {
		t.Errorf("the agent ran %d times, and the check %d", agents, checks)
	}
}

func TestExitCode130IsAnInterruptOnlyOnATerminal(t *testing.T) {
	f := newFixture(t)
	req := f.Request("a", "exit 130")
	terminal := container.Streams{Stdin: strings.NewReader(""), Stdout: io.Discard, Terminal: &sandbox.Terminal{Stdin: true}}

	_, err := f.Runner.Run(t.Context(), req, terminal)
	wantInterrupt(t, err)
	wantOutcome(t, f.Lane("a"), lane.Pending, 0)
	wantOutcome(t, run(f, req), lane.Failed, 1, lane.KindAgent)
}

func TestAnEngineErrorLeavesTheLanePendingWithItsTrouble(t *testing.T) {
	t.Parallel()
	for name, beforeAgent := range map[string]bool{"before the agent": true, "before the checks": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, goodCheck)
			broken := fault.Host("the engine is down").Hint("start it")
			f.Runtime.Programs["last"] = func(*containertest.Call, []string) int {
				if !beforeAgent {
					f.Runtime.FailStarts(broken)
				}
				return 0
			}
			if beforeAgent {
				f.Runtime.FailStarts(broken)
			}
			req := f.Request("a", "write src/a.txt good", "last")

			if err := tryRun(t.Context(), f, req); !errors.Is(err, broken) {
				t.Fatalf("got %v", err)
			}
			l := f.Lane("a")
			wantOutcome(t, l, lane.Pending, 0)
			if lent := files.Worktree(f.Runner.Dirs, l).IsLent(); l.Trouble != "the engine is down: start it" || l.Paused || lent {
				t.Errorf("trouble %q, paused %t, worktree lent %t", l.Trouble, l.Paused, lent)
			}

			f.Runtime.FailStarts(nil)
			l = run(f, req)
			wantOutcome(t, l, lane.Completed, 1)
			if l.Trouble != "" || f.Runtime.Runs("do") != 1 {
				t.Errorf("trouble %q, after %d runs of the agent", l.Trouble, f.Runtime.Runs("do"))
			}
		})
	}
}

// undeadRuntime starts containers that will not end if they are on a lane's own worktree.
type undeadRuntime struct{ container.Runtime }

func (r undeadRuntime) Start(ctx context.Context, spec sandbox.Spec) (container.Sandbox, []string, error) {
	started, unenforced, err := r.Runtime.Start(ctx, spec)
	if err == nil && !onCopy(&containertest.Call{Spec: spec}) {
		started = undeadSandbox{started}
	}
	return started, unenforced, err
}

type undeadSandbox struct{ container.Sandbox }

func (s undeadSandbox) End() error { return errors.Join(s.Sandbox.End(), sandbox.ErrStillRunning) }

func TestNothingIsJudgedWhileAContainerMayStillWrite(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]string{"after the agent": `[]`, "after a failed setup": `[["install"]]`} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, `"setup": `+setup)
			f.Runtime.Programs["install"] = inTurn("exit 0", "exit 1") // the download, then the worktree
			f.Runner.Containers.Runtime = undeadRuntime{f.Runtime}

			if err := tryRun(t.Context(), f, f.Request("a", "exit 0")); !errors.Is(err, sandbox.ErrStillRunning) {
				t.Fatalf("got %v", err)
			}
			l := f.Lane("a")
			wantOutcome(t, l, lane.Pending, 0)
			if !files.Worktree(f.Runner.Dirs, l).IsLent() {
				t.Error("the worktree was taken back")
			}
		})
	}
}

func TestALanePastItsDiskLimitIsPausedAndExecCanMakeRoom(t *testing.T) {
	f := newFixture(t, `"limits": {"disk": "16m"}`)
	f.Runtime.Programs["tidy"] = func(call *containertest.Call, _ []string) int {
		if os.Remove(filepath.Join(call.Worktree().Source, "src/big")) != nil {
			return 1
		}
		return 0
	}
	req := f.Request("a", "exit 0")
	f.Add(req)
	random := make([]byte, 17<<20) // so that a file system cannot compress it
	_, _ = rand.Read(random)
	must(t, os.WriteFile(filepath.Join(files.Worktree(f.Runner.Dirs, f.Lane("a")).Path(), "src/big"), random, 0o644))

	if err := tryRun(t.Context(), f, req); !errors.Is(err, container.ErrNeedsPerson) {
		t.Fatalf("got %v", err)
	}
	l := f.Lane("a")
	wantOutcome(t, l, lane.Pending, 0)
	if !l.Paused || !strings.Contains(l.Trouble, "limits.disk") {
		t.Errorf("paused %t, trouble %q", l.Paused, l.Trouble)
	}

	if code, err := f.Runner.Exec(t.Context(), "a", []string{"tidy"}, unattended); code != 0 || err != nil {
		t.Fatalf("exec gave %d, %v", code, err)
	}
	wantOutcome(t, run(f, req), lane.Completed, 1)
}
