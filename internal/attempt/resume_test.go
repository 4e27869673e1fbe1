package attempt_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/modelapi"
)

const mend = "ask; write src/a.txt good"

func TestASessionIsToldOnlyWhatIsNew(t *testing.T) {
	f := newAgentFixture(t, "ask; write src/a.txt bad", "ask; say APPROVAL REQUIRED: which word?", mend, mend)
	req := f.request("a")
	req.Spec.Attempts = 2
	wantOutcome(t, run(f.Fixture, req), lane.WaitingApproval, 2)
	_, err := f.Runner.Decide(t.Context(), "a", true, "The good one.", "test")
	must(t, err)
	wantOutcome(t, f.again(), lane.Completed, 3)

	gittest.Commit(t, f.Repo, gittest.Files{"NOTES": "new\n"})
	_, _, err = f.Runner.Rebase(t.Context(), "a", "")
	must(t, err)
	_, err = f.Runner.Revise(t.Context(), "a", "Say it twice.", "test")
	must(t, err)
	if l := f.again(); !l.AgentResult.Resumed {
		t.Errorf("the attempt is not marked as resumed: %+v", l.AgentResult)
	}

	starts := f.wantStarts("", "session-1", "session-1", "session-1")
	for i, news := range []string{"Make it good.", "test exited with code 1", "The good one.", "Say it twice."} {
		for j, start := range starts {
			if wantText(t, start.prompt, "Git is read-only"); i == j {
				wantText(t, start.prompt, news)
			} else {
				wantNoText(t, start.prompt, news)
			}
		}
	}
	wantText(t, starts[3].prompt, "A NEWER BASE")
}

func TestASessionThatCannotBeResumedCostsNoAttempt(t *testing.T) {
	f := newAgentFixture(t, mend, "exit 1", mend, mend)
	f.Run(f.request("a"))
	for _, revision := range []string{"Say it twice.", "And once more."} {
		_, err := f.Runner.Revise(t.Context(), "a", revision, "test")
		must(t, err)
		f.again()
	}
	wantOutcome(t, f.Lane("a"), lane.Completed, 3)
	starts := f.wantStarts("", "session-1", "", "session-3")
	wantText(t, starts[2].prompt, "Make it good.")
	wantText(t, starts[2].prompt, "Say it twice.")
	wantNoText(t, starts[3].prompt, "Say it twice.")
}

// As when the network is down: neither start gets an answer, and the session is still worth having.
func TestAnEmptySessionReplacesNone(t *testing.T) {
	f := newAgentFixture(t, "ask; write src/a.txt bad", "exit 1", "exit 1", mend)
	f.Run(f.request("a"))
	wantOutcome(t, f.again(), lane.Failed, 2, lane.KindAgent)
	wantOutcome(t, f.again(), lane.Completed, 3)
	f.wantStarts("", "session-1", "", "session-1")
}

// Gemini CLI first asks a small model which model should take the task.
func TestASideCallMakesNoSession(t *testing.T) {
	f := newAgentFixture(t, "ask; write src/a.txt bad", "exit 1", "ask side; entered; ask", mend)
	f.Runtime.Programs["entered"] = func(call *containertest.Call, _ []string) int {
		eventually(call.Context, func() bool { return f.Lane("a").AgentSession.ID == "session-3" })
		return 0
	}
	f.api.Play(modelapi.Turn{}, modelapi.Turn{}, modelapi.Turn{Status: http.StatusBadRequest})
	f.Run(f.request("a"))
	wantOutcome(t, f.again(), lane.Failed, 2, lane.KindAgent)
	f.again()
	f.wantStarts("", "session-1", "", "session-1")
}

func TestAnotherBriefStartsAnotherSession(t *testing.T) {
	f := newAgentFixture(t, mend, mend, mend)
	f.Run(f.request("a"))
	f.Run(runner.Request{ID: "a", Spec: lane.Spec{Model: "deep"}})
	f.Run(runner.Request{ID: "a", Spec: lane.Spec{Brief: "Make it better."}})
	wantText(t, f.wantStarts("", "session-1", "")[2].prompt, "Make it better.")
}

// Both are in the store while the agent runs, so a kill would not lose them either.
func TestAnInterruptedAgentKeepsItsSessionAndItsCount(t *testing.T) {
	f := newAgentFixture(t, "hang", mend)
	ctx, interrupt := context.WithCancel(t.Context())
	awaitStored := func(what string, isThere func(*lane.Lane) bool) {
		isStored := eventually(ctx, func() bool {
			l, err := f.Runner.Store.Get(ctx, "a")
			return err == nil && isThere(l)
		})
		if !isStored {
			t.Errorf("%s was never stored", what)
		}
	}
	// Like OpenCode, it names its session only after the model's answer.
	f.Runtime.Programs["claude"] = func(call *containertest.Call, args []string) int {
		call.Run("ask")
		awaitStored("the count", func(l *lane.Lane) bool { return l.Usage.Tokens().Spent() == spentBy(1) })
		go func() {
			defer interrupt()
			awaitStored("the session", func(l *lane.Lane) bool { return l.AgentSession.ID != "" })
		}()
		return f.agent(call, args)
	}
	if err := tryRun(ctx, f.Fixture, f.request("a")); err == nil {
		t.Fatal("the run was not interrupted")
	}
	f.Runtime.Programs["claude"] = f.agent
	l := f.again()
	wantOutcome(t, l, lane.Completed, 1)
	wantText(t, f.wantStarts("", "session-1")[1].prompt, "You were interrupted")
	if len(l.Usage) != 1 || l.Usage[0].Models["big"].Spent() != spentBy(2) {
		t.Errorf("got %+v", l.Usage)
	}
}

func TestASessionsCostIsCountedOnce(t *testing.T) {
	f := newAgentFixture(t, "ask; cost 0.25", "ask; cost 0.75", "exit 1", mend+"; cost 1")
	req := f.request("a")
	req.Spec.Attempts = 3
	l := run(f.Fixture, req)
	wantOutcome(t, l, lane.Completed, 3)
	for i, want := range []float64{0.25, 0.5, 1} {
		if got := l.Usage[i]; got.Attempt != i+1 || got.CostUSD != want || got.Tokens().Spent() != spentBy(1) {
			t.Errorf("got %+v, want a cost of %v", got, want)
		}
	}
}

// The agent repeats its session's cost, although no model has answered it.
func TestARunThatIsTurnedAwayCostsNothing(t *testing.T) {
	f := newAgentFixture(t, "ask; try; cost 0.25; giveup", "try; cost 0.25; giveup", mend+"; cost 0.75")
	f.api.Play(modelapi.Turn{}, limitedFor("0.1"), limitedFor("0.1"))
	if got := run(f.Fixture, f.request("a")).Usage.CostUSD(); got != 0.75 {
		t.Errorf("it cost %v", got)
	}
}

func TestAWrongKeyHidesNoEarlierFailure(t *testing.T) {
	f := newAgentFixture(t, "ask; write src/a.txt bad", "ask", mend)
	f.Run(f.request("a"))
	f.storeKey("sk-made-up-and-wrong")
	wantOutcome(t, f.again(), lane.Failed, 2, lane.KindAgent)
	f.storeKey(f.api.Key)
	f.again()
	wantText(t, f.wantStarts("", "session-1", "session-1")[2].prompt, "test exited with code 1")
}

// Gemini CLI takes a prompt out of its session again if the call with it fails.
func TestAnAgentThatFailedIsToldItsRevisionAgain(t *testing.T) {
	f := newAgentFixture(t, mend, "ask; giveup", mend)
	f.Run(f.request("a"))
	_, err := f.Runner.Revise(t.Context(), "a", "Say it twice.", "test")
	must(t, err)
	wantOutcome(t, f.again(), lane.Failed, 2, lane.KindAgent)
	f.again()
	wantText(t, f.wantStarts("", "session-1", "session-1")[2].prompt, "Say it twice.")
}
