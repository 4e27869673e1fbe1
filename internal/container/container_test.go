package container_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
)

type fixture struct {
	t        *testing.T
	host     *container.Host
	runtime  *containertest.Runtime
	spec     container.Spec
	output   string // the path of the log
	warnings []string
}

// newFixture runs the test in parallel. Change spec, then call start.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	dir := t.TempDir()
	paths := logs.Paths{Dir: dir, Lane: "a"}
	opened, err := paths.Open()
	must(t, err)
	t.Cleanup(opened.Close)
	f := &fixture{t: t, runtime: containertest.New(t), output: paths.Output()}
	warn := func(_, message string) { f.warnings = append(f.warnings, message) }
	f.host = &container.Host{Runtime: f.runtime, Dirs: home.At(dir), Progress: progress.Reporter{Warn: warn}}
	f.spec = container.Spec{
		Template: container.Template{Owner: "a", Image: &engine.Image{ID: "image"}, Limits: sandbox.Limits{Memory: 1 << 30}},
		Dir:      filepath.Join(dir, "box"), Home: filepath.Join(dir, "home"), Logs: opened,
	}
	return f
}

// start starts a container, which the end of the test closes.
func (f *fixture) start() *container.Container {
	f.t.Helper()
	c, err := f.host.Start(f.t.Context(), f.spec)
	must(f.t, err)
	f.t.Cleanup(func() { must(f.t, c.Close()) })
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAContainerIsLabelledWithItsOwnerAndGetsTheHostsMountsReadOnly(t *testing.T) {
	f := newFixture(t)
	work := sandbox.Mount{Source: "/work", Target: layout.Worktree, Writable: true}
	f.spec.Mounts = []sandbox.Mount{work}
	f.spec.Template.HostMounts = []mounts.Mount{{Source: "/sdk", Target: "/mnt/sdk"}}
	f.start()

	got := f.runtime.Specs()[0]
	if got.Owner != (sandbox.Owner{Home: f.host.Dirs.ID(), Lane: "a"}) || got.Image != "image" || got.Limits != f.spec.Template.Limits {
		t.Errorf("got %+v", got)
	}
	if want := []sandbox.Mount{work, {Source: "/sdk", Target: "/mnt/sdk", KeepLabel: true}}; !reflect.DeepEqual(got.Mounts, want) {
		t.Errorf("the mounts are %+v", got.Mounts)
	}
}

func TestPassedVariablesCannotReplaceLanewardsOwnButACommandsCan(t *testing.T) {
	f := newFixture(t)
	f.spec.Template.Env = container.Environment(&engine.Image{}, "a", []string{"HOME=/root", "HTTPS_PROXY=http://elsewhere.test", "PATH=/mine"})
	var env []string
	f.runtime.Programs["env"] = func(call *containertest.Call, _ []string) int {
		env = call.Env
		return 0
	}

	_, err := f.start().Run(t.Context(), sandbox.Command{Argv: []string{"env"}, Env: []string{"USER=other"}})
	must(t, err)
	for name, want := range map[string]string{"HOME": layout.Home, "HTTPS_PROXY": "http://" + layout.ProxyAddress, "PATH": "/mine", "USER": "other"} {
		if got := environ.Lookup(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestHowAStepEndedIsInItsExitAndIsNoError(t *testing.T) {
	f := newFixture(t)
	for command, want := range map[string]lane.Exit{
		"exit 0": {},
		"exit 3": {Code: 3},
		"hang":   {TimedOutAfter: 20 * time.Millisecond},
		"vanish": {SandboxEnded: true},
		"oom":    {Code: 137, OutOfMemoryAt: 1 << 30},
	} {
		want.Output = "last words"
		got, err := f.start().RunStep(t.Context(), "check", []string{"do", "echo last words", command}, want.TimedOutAfter)
		if got != want || err != nil {
			t.Errorf("%s: got %+v, %v", command, got, err)
		}
	}
	if text, _ := os.ReadFile(f.output); strings.Count(string(text), "\nlast words\n") != 5 {
		t.Errorf("the log holds:\n%s", text)
	}
	if len(f.warnings) != 0 {
		t.Errorf("it warned %q", f.warnings)
	}
}

func TestAStepThatPassesAfterAKillForMemoryIsWarnedOf(t *testing.T) {
	f := newFixture(t)
	exit, err := f.start().RunStep(t.Context(), "check lint", []string{"do", "oom", "exit 0"}, 0)
	must(t, err)
	if !exit.Passed() || len(f.warnings) != 1 || !strings.HasPrefix(f.warnings[0], "check lint had a process killed") {
		t.Errorf("got %+v, and the warnings %q", exit, f.warnings)
	}
}

func TestSetupStopsAtItsFirstFailureAndAnInterruptIsNotOne(t *testing.T) {
	f := newFixture(t)
	c := f.start()
	commands := [][]string{{"exit", "0"}, {"exit", "2"}, {"echo"}}

	failure, err := container.SetupFailure(c.RunSetup(t.Context(), "setup", commands, 0))
	if err != nil || failure == nil || failure.Step != "exit 2" || f.runtime.Runs("echo") != 0 {
		t.Errorf("got %+v, %v", failure, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	failure, err = container.SetupFailure(c.RunSetup(ctx, "setup", commands, 0))
	if failure != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("when interrupted, got %+v, %v", failure, err)
	}
}

func TestAFailedSetupDoesNotHideAFailureToClose(t *testing.T) {
	f := newFixture(t)
	for _, closeErr := range []error{nil, sandbox.ErrStillRunning} {
		c, err := f.host.Start(t.Context(), f.spec)
		must(t, err)
		c.AfterClose(func(error) error { return closeErr })

		failure, err := container.SetupFailure(c.CloseAfterSetup(&container.SetupError{}))
		if !errors.Is(err, closeErr) || (failure != nil) != (closeErr == nil) {
			t.Errorf("after %v, got %+v, %v", closeErr, failure, err)
		}
	}
}

func TestAProbeGetsNoMountAndReturnsItsOutputOrAProbeError(t *testing.T) {
	f := newFixture(t)
	out, err := f.host.Probe(t.Context(), f.spec.Template, []string{"echo", "v1"})
	if string(out) != "v1\n" || err != nil || len(f.runtime.Specs()[0].Mounts) != 0 {
		t.Errorf("got %q, %v, in %+v", out, err, f.runtime.Specs())
	}
	for program, programsFault := range map[string]bool{"missing": true, "vanish": false} {
		_, err := f.host.Probe(t.Context(), f.spec.Template, []string{program})
		if _, is := errors.AsType[container.ProbeError](err); err == nil || is != programsFault {
			t.Errorf("%s: got %v", program, err)
		}
	}
}

func TestALanePastItsDiskLimitDoesNotStart(t *testing.T) {
	f := newFixture(t)
	f.spec.Disk = &disk.Watch{Dir: t.TempDir(), Limit: 1, Measure: func(context.Context) (int64, error) { return 2, nil }}

	_, err := f.host.Start(t.Context(), f.spec)
	if !errors.Is(err, container.ErrNeedsPerson) || !strings.Contains(fault.HintOf(err), "laneward exec a") {
		t.Errorf("got %v", err)
	}
}

func TestACommandThatPassesTheDiskLimitIsAnErrorWhateverItsExitCode(t *testing.T) {
	for _, ending := range []string{"exit 0", "hang"} {
		t.Run(ending, func(t *testing.T) {
			f := newFixture(t)
			var filled atomic.Bool
			f.runtime.Programs["fill"] = func(*containertest.Call, []string) int {
				filled.Store(true)
				return 0
			}
			// A measurement that finds no free descriptor is made again, whether or not free space has fallen.
			f.spec.Disk = &disk.Watch{Dir: t.TempDir(), Limit: 1, Measure: func(context.Context) (int64, error) {
				if !filled.Load() {
					return 0, syscall.EMFILE
				}
				return 2, nil
			}}

			_, err := f.start().RunStep(t.Context(), "check", []string{"do", "fill", ending}, time.Minute)
			if !errors.Is(err, container.ErrNeedsPerson) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAFullDiskDoesNotPauseALane(t *testing.T) {
	t.Parallel()
	err := container.ExplainDisk("a", &disk.FloorError{})
	if errors.Is(err, container.ErrNeedsPerson) || !strings.Contains(fault.HintOf(err), "laneward gc") {
		t.Errorf("got %v, with the hint %q", err, fault.HintOf(err))
	}
}
