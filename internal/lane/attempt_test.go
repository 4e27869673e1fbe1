package lane

import "testing"

func mustDo(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// verdictOn is the verdict on a tree with no fault but what the agent did.
func verdictOn(l *Lane) *Verdict { return &Verdict{Reasons: l.AgentResult.Reasons} }

// resumeInterruptedCheck interrupts a check, and lets the conductor finish it. It reports whether the agent is to run.
func resumeInterruptedCheck(t *testing.T, l *Lane) (again bool) {
	t.Helper()
	l.BeginJudging()
	mustDo(t, l.Start())
	mustDo(t, l.Interrupt(""))
	mustDo(t, l.Start())
	again, err := l.EndAttempt(verdictOn(l), 3)
	mustDo(t, err)
	return again
}

func TestAnInterruptedCheckOfAnInterruptedAttemptCostsNothing(t *testing.T) {
	l := &Lane{Status: Running}
	l.BeginAttempt()
	mustDo(t, l.Interrupt(""))
	if again := resumeInterruptedCheck(t, l); !again || l.Attempts != 0 || l.Failures != 0 {
		t.Errorf("again is %v, with %d attempts and %d failures", again, l.Attempts, l.Failures)
	}
}

func TestAnInterruptedCheckDoesNotRetryABrokenRule(t *testing.T) {
	l := &Lane{Status: Running}
	l.BeginAttempt()
	l.EndAgent(AgentEnd{Exit: Exit{}})
	l.RecordRefusals([]Refusal{{Argv: []string{"commit"}}})
	l.BeginJudging()
	mustDo(t, l.Interrupt(""))
	mustDo(t, l.Start())
	mustDo(t, l.Conclude(verdictOn(l)))
	if again := resumeInterruptedCheck(t, l); again || l.Status != Failed {
		t.Errorf("again is %v, and the lane is %s", again, l.Status)
	}
}

func TestAQuestionAfterAPowerCutHasAnIDOfItsOwn(t *testing.T) {
	l := &Lane{ID: "a", Seed: "seed", Status: Pending}
	ask := func(question string) (id string) {
		mustDo(t, l.Start())
		l.BeginAttempt()
		l.EndAgent(AgentEnd{Exit: Exit{}, Question: question})
		l.BeginJudging()
		_, err := l.EndAttempt(verdictOn(l), 1)
		mustDo(t, err)
		return l.ApprovalID()
	}
	first := ask("APPROVAL REQUIRED: may I add an index?")
	mustDo(t, l.LoseAttempt())
	if second := ask("APPROVAL REQUIRED: may I drop the table?"); first == "" || second == "" || first == second {
		t.Errorf("the ids are %q and %q", first, second)
	}
}
