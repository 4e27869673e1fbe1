package attempt_test

import (
	"errors"
	"io"
	"testing"

	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
)

func TestExecReturnsHowItsCommandEndedAndGivesNoVerdict(t *testing.T) {
	f := newFixture(t, goodCheck)
	f.Add(f.Request("a", "exit 0"))

	if code, err := f.Runner.Exec(t.Context(), "a", []string{"do", "git push", "exit 7"}, unattended); code != 7 || err != nil {
		t.Errorf("got %d, %v", code, err)
	}
	if _, err := f.Runner.Exec(t.Context(), "a", []string{"vanish"}, unattended); !errors.Is(err, sandbox.ErrEndedEarly) {
		t.Errorf("got %v", err)
	}
	l := f.Lane("a")
	wantOutcome(t, l, lane.Pending, 0)
	if len(l.AgentResult.Refusals) != 0 {
		t.Errorf("the person's git call is held against the agent: %+v", l.AgentResult)
	}
}

func TestExecHasTheLanesTimeLimitUnlessAPersonIsTyping(t *testing.T) {
	f := newFixture(t, `"limits": {"timeout": "20ms"}`)
	f.Runtime.Programs["unlimited"] = func(call *containertest.Call, _ []string) int {
		if _, limited := call.Context.Deadline(); limited {
			return 1
		}
		return 0
	}
	f.Add(f.Request("a", "exit 0"))

	if code, err := f.Runner.Exec(t.Context(), "a", []string{"hang"}, unattended); code != attempt.ExitTimeout || err != nil {
		t.Errorf("unattended, got %d, %v", code, err)
	}
	typing := container.Streams{Stdout: io.Discard, Terminal: &sandbox.Terminal{Stdin: true}}
	if code, err := f.Runner.Exec(t.Context(), "a", []string{"unlimited"}, typing); code != 0 || err != nil {
		t.Errorf("on a terminal, got %d, %v", code, err)
	}
}
