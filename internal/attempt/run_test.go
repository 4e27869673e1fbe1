package attempt_test

import (
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
)

func TestAFailedAttemptIsToldWhyAndBothAreKept(t *testing.T) {
	f := newFixture(t, goodCheck)
	var prompts []string
	f.Runtime.Programs["learn"] = func(call *containertest.Call, _ []string) int {
		prompt, _ := io.ReadAll(call.Stdin)
		prompts = append(prompts, string(prompt))
		return call.Run("write", "src/a.txt", []string{"bad", "good"}[len(prompts)-1])
	}
	req := f.Request("a", "learn")
	req.Spec.Brief, req.Spec.Attempts = "Make it good.", 3

	if got := f.Run(req); got.Status != lane.Completed || got.Attempts != 2 {
		t.Fatalf("got %s after %d attempts: %+v", got.Status, got.Attempts, got.Reasons)
	}
	if !strings.Contains(prompts[1], "test exited with code 1") || !strings.Contains(prompts[1], "does not hold good") {
		t.Errorf("the second attempt was told %q", prompts[1])
	}
	attempts, err := f.Runner.Store.Attempts(t.Context(), "a")
	if err != nil || len(attempts) != 2 {
		t.Fatalf("got %+v, %v", attempts, err)
	}
	first, second := attempts[0].Verdicts[0], attempts[1].Verdicts[0]
	if r := first.Reasons[0]; r.Step != "test" || r.ExitCode != 1 || r.OnBase != lane.CheckFailed || len(second.Reasons) > 0 {
		t.Errorf("got %+v, then %+v", first.Reasons, second.Reasons)
	}
}

func TestEachAttemptHasALogOfItsOwn(t *testing.T) {
	f := newFixture(t)
	f.Runtime.Programs["speak"] = inTurn("echo first words", "echo second words")
	f.Runtime.Programs["end"] = inTurn("exit 1", "exit 0")
	req := f.Request("a", "speak", "end")
	req.Spec.Attempts = 2

	paths := logs.Of(run(f, req))
	for path, want := range map[string]string{paths.Attempt(1): "first", paths.Attempt(2): "second", paths.Output(): "second"} {
		text, err := os.ReadFile(path)
		must(t, err)
		if !strings.HasSuffix(string(text), want+" words\n") || strings.Count(string(text), "words") != 1 {
			t.Errorf("%s holds %q", path, text)
		}
	}
}

func TestWhatStopsRetries(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		agent    string
		attempts int
		kind     lane.Kind
	}{
		"the last attempt":        {"exit 1", 3, lane.KindAgent},
		"an agent that gives up":  {"exit 30", 1, lane.KindAgent},
		"a path that isn't owned": {"write other.txt x", 1, lane.KindOwnership},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			req := f.Request("a", tc.agent)
			req.Spec.Attempts = 3
			wantOutcome(t, run(f, req), lane.Failed, tc.attempts, tc.kind)
			if got := f.Runtime.Runs("do"); got != tc.attempts {
				t.Errorf("the agent ran %d times", got)
			}
		})
	}
}

func TestAnAgentThatFailsIsNotCheckedAndItsReasonSaysHow(t *testing.T) {
	t.Parallel()
	for agent, want := range map[string]lane.Reason{
		"exit 3": {Kind: lane.KindAgent, ExitCode: 3, Detail: "the agent exited with code 3"},
		"hang":   {Kind: lane.KindTimeout, TimedOut: true, Detail: "the agent was stopped after 20ms"},
		"vanish": {Kind: lane.KindAgent, SandboxEnded: true, Detail: "the sandbox ended before the command did"},
		"oom":    {Kind: lane.KindAgent, ExitCode: 137, Detail: "the agent exited with code 137: it ran out of memory (the limit is 4GiB)"},
	} {
		t.Run(agent, func(t *testing.T) {
			f := newFixture(t, goodCheck)
			req := f.Request("a", agent)
			if want.TimedOut {
				req.Spec.Timeout = 20 * time.Millisecond
			}
			l := run(f, req)
			wantOutcome(t, l, lane.Failed, 1, want.Kind)
			if got := l.Verdict.Reasons[0]; got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
			if got := l.Verdict.Checks[0].Status; got != lane.CheckSkipped || f.Runtime.Runs("grep") != 0 {
				t.Errorf("the check is %s, and ran %d times", got, f.Runtime.Runs("grep"))
			}
		})
	}
}

func TestAKillForMemoryThatFailsNothingIsAWarning(t *testing.T) {
	f := newFixture(t)
	wantOutcome(t, run(f, f.Request("a", "oom", "exit 0")), lane.Completed, 1)
	wantText(t, f.Messages(), "the agent had a process killed: it ran out of memory")
}

func TestAQuestionWaitsUncheckedAndTheNextAttemptGetsTheAnswer(t *testing.T) {
	f := newFixture(t, goodCheck)
	f.Runtime.Programs["work"] = inTurn("echo APPROVAL REQUIRED: may I?", "write src/a.txt good")
	req := f.Request("a", "cat", "work")
	req.Spec.Attempts = 3

	l := run(f, req)
	wantOutcome(t, l, lane.WaitingApproval, 1)
	if l.AgentResult.Question != "APPROVAL REQUIRED: may I?" || f.Runtime.Runs("grep") != 0 {
		t.Errorf("it asked %q, and the check ran %d times", l.AgentResult.Question, f.Runtime.Runs("grep"))
	}

	_, err := f.Runner.Decide(t.Context(), "a", true, "Yes, with care.", "test")
	must(t, err)
	var screen strings.Builder
	_, err = f.Runner.Run(t.Context(), req, container.Streams{Stdout: &screen})
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.Completed, 2)
	wantText(t, screen.String(), "Yes, with care.")
}

func TestWhatCountsAsAQuestion(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		brief string
		agent []string
		want  lane.Status
	}{
		"exit code 10":         {"", []string{"exit 10"}, lane.WaitingApproval},
		"a line on stdout":     {"Work.", []string{"echo HOST VERIFICATION REQUIRED"}, lane.WaitingApproval},
		"an echo of the brief": {"APPROVAL REQUIRED is how you ask.", []string{"cat"}, lane.Completed},
		"a line, then failure": {"", []string{"echo APPROVAL REQUIRED", "exit 1"}, lane.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			req := f.Request("a", tc.agent...)
			req.Spec.Brief = tc.brief
			if got := f.Run(req).Status; got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestARefusedGitCallFailsTheLaneUntilThePersonAcceptsIt(t *testing.T) {
	f := newFixture(t, goodCheck)
	req := f.Request("a", "git push", "git push", "write src/a.txt good")
	req.Spec.Attempts = 3

	l := run(f, req)
	wantOutcome(t, l, lane.Failed, 1, lane.KindGit)
	if got := l.Reasons()[0]; got.Detail != "the agent tried git push" || got.Fix != "laneward check a --accept git" {
		t.Errorf("got %+v", got)
	}

	_, err := f.Runner.Check(t.Context(), "a", nil, nil)
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.Failed, 1, lane.KindGit)
	_, err = f.Runner.Check(t.Context(), "a", nil, []string{lane.AcceptGit})
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.Completed, 1)
}

func TestGitCallsOfSetupAndChecksAreNotHeldAgainstTheAgent(t *testing.T) {
	const refused = `["do", "git push", "exit 0"]`
	f := newFixture(t, `"setup": [`+refused+`]`, `"checks": {"lane": [{"name": "test", "command": `+refused+`}]}`)

	l := run(f, f.Request("a", "exit 0"))
	wantOutcome(t, l, lane.Completed, 1)
	guardLog, err := os.ReadFile(logs.Of(l).Guard())
	must(t, err)
	wantText(t, string(guardLog), "push")
}

func TestANestedRepositoryFailsTheLane(t *testing.T) {
	f := newFixture(t)
	l := run(f, f.Request("a", "write src/inner/.git/config [core]"))
	wantOutcome(t, l, lane.Failed, 1, lane.KindGit)
	if got := l.Verdict.Reasons[0].Path; got != "src/inner/.git" {
		t.Errorf("the reason is about %q", got)
	}
}

func TestAnAgentWithNoBriefHasTheCallersStdin(t *testing.T) {
	f := newFixture(t)
	var screen strings.Builder
	_, err := f.Runner.Run(t.Context(), f.Request("a", "cat"), container.Streams{Stdin: strings.NewReader("typed\n"), Stdout: &screen})
	must(t, err)
	if screen.String() != "typed\n" {
		t.Errorf("the agent read %q", screen.String())
	}
}

func TestAClosedScreenDoesNotEndTheAgent(t *testing.T) {
	f := newFixture(t)
	pager, screen := io.Pipe()
	pager.Close()
	req := f.Request("a", "cat")
	req.Spec.Brief = "Words for nobody."

	_, err := f.Runner.Run(t.Context(), req, container.Streams{Stdout: screen})
	must(t, err)
	wantOutcome(t, f.Lane("a"), lane.Completed, 1)
}
