package judge_test

import (
	"context"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
)

func TestSetupTheMigrationAndTheChecksRunInOrderInOneCopy(t *testing.T) {
	b := newBench(t, oldFile, check("first", "grep done migrated"), check("second", "grep done installed"))
	b.Rules.Setup = [][]string{{"write", "installed", "done"}}
	b.Rules.Migrate = [][]string{{"do", "write migrated done", "grep done installed"}}

	v := b.judge(goodFile)
	wantReasons(t, v.Reasons)
	wantChecks(t, v.Checks, "first passed", "second passed")
}

func TestAFailedSetupOrMigrationSkipsTheChecks(t *testing.T) {
	b := newBench(t, oldFile, isGood)
	failing := []string{"exit", "4"}
	want := lane.Reason{Kind: lane.KindSetup, Step: "exit 4", ExitCode: 4, Detail: "exit 4 exited with code 4 before the checks"}
	for _, rules := range []judge.Rules{{Setup: [][]string{failing, {"echo"}}}, {Migrate: [][]string{failing}}} {
		b.Rules.Setup, b.Rules.Migrate = rules.Setup, rules.Migrate
		v := b.judge(goodFile)
		wantReasons(t, v.Reasons, want)
		wantChecks(t, v.Checks, "good skipped")
	}
	if b.runsOnBase() != 0 || b.runtime.Runs("echo") != 0 {
		t.Error("it went on after the failure")
	}
}

func TestAFailedDownloadIsAReasonAndNoError(t *testing.T) {
	b := newBench(t, oldFile, isGood)
	failure := lane.SetupFailure([]string{"install"}, lane.Exit{Code: 1})
	b.StartCopy = func(context.Context, string) (*container.Container, error) {
		return nil, &container.SetupError{Reason: failure}
	}
	wantReasons(t, b.judge(goodFile).Reasons, failure.BeforeChecks())
}

func TestAFailedCheckSaysHowAndOnlyABrokenContainerSkipsTheRest(t *testing.T) {
	t.Parallel()
	for command, tc := range map[string]struct {
		reason lane.Reason
		next   string
	}{
		"exit 3": {lane.Reason{ExitCode: 3, Detail: "test exited with code 3"}, "passed"},
		"hang":   {lane.Reason{TimedOut: true, Detail: "test timed out after 20ms"}, "passed"},
		"vanish": {lane.Reason{SandboxEnded: true, Detail: "test ended its sandbox"}, "skipped"},
		"oom":    {lane.Reason{ExitCode: 137, Detail: "test exited with code 137: it ran out of memory (the limit is 1GiB)"}, "skipped"},
	} {
		t.Run(command, func(t *testing.T) {
			failing := check("test", "echo last words", command)
			if tc.reason.TimedOut {
				failing.Timeout = 20 * time.Millisecond
			}
			b := newBench(t, oldFile, failing, isOld)

			v := b.judge(nil)
			want := tc.reason
			want.Kind, want.Step, want.Output, want.OnBase = lane.KindCheck, "test", "last words", lane.CheckFailed
			wantReasons(t, v.Reasons, want)
			wantChecks(t, v.Checks, "test failed, failed on the base", "old "+tc.next)
			if hasCode := v.Checks[0].ExitCode != nil; hasCode != (want.ExitCode != 0) {
				t.Errorf("got %+v", v.Checks[0])
			}
		})
	}
}
