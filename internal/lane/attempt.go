package lane

import (
	"fmt"
	"slices"
)

// The methods here are the steps of an attempt, in the order that they are called.

// BeginAttempt starts the next attempt, or starts again the one that was cut short.
func (l *Lane) BeginAttempt() {
	var result AgentResult
	if l.Attempts < l.Begun || l.VerdictUnseen {
		result = l.AgentResult.brokenRules() // being interrupted does not excuse them
	}
	// This reason stays if we are interrupted or killed, so that `check` does
	// not pass work that the agent never finished.
	result.fail(Reason{Kind: KindAgent, Detail: "the agent did not run to its end"})
	l.Begun = l.Attempts + 1
	l.AgentResult = result
	l.RevisionsRead, l.VerdictUnseen = len(l.Revisions), false
}

// FailSetup records that the attempt did not get as far as its agent.
func (l *Lane) FailSetup(reason Reason) {
	l.AgentResult = l.AgentResult.brokenRules()
	l.AgentResult.fail(reason)
}

// StartAgent records that the agent is about to run, and how long the guard log is before it does.
// resume says that it is to go on in its session.
func (l *Lane) StartAgent(guardLogSize int64, resume bool) {
	l.GuardFrom, l.AgentResult.Resumed = &guardLogSize, resume
}

// AgentEnd is how a run of the agent ended.
type AgentEnd struct {
	Exit Exit
	// Question is the one in its output, if any. Summary is its last message, which must hold no secret.
	Question, Summary string
	// GaveUp says that it reported an error as its end, whatever its exit code.
	GaveUp bool
	// WasStopped says that Laneward ended it, because its calls could not succeed.
	WasStopped bool
	// OverBudget says that the gate refused it a call because the budget was spent.
	OverBudget bool
	// BrokeOff says that the API ended its last reply with an error in mid-stream.
	BrokeOff bool
	// RefusedKey names its key, if the API did not accept that. KeyFix then says how to give it another.
	RefusedKey, KeyFix string
}

// EndAgent records how the agent ended, and reports whether that fails the attempt.
func (l *Lane) EndAgent(end AgentEnd) (failed bool) {
	result := l.AgentResult.brokenRules()
	result.Resumed, result.Summary = l.AgentResult.Resumed, CleanSummary(end.Summary)
	if end.Exit.Exited() {
		result.ExitCode = &end.Exit.Code
	}
	if end.OverBudget {
		result.OverBudget, result.Question = true, l.budgetQuestion()
	} else {
		failed = result.end(end)
	}
	l.AgentResult, l.Wait, l.WaitsInARow = result, nil, 0
	return failed
}

// RecordRefusals records the git calls that were refused to the agent.
func (l *Lane) RecordRefusals(refusals []Refusal) {
	for _, refusal := range refusals {
		l.AgentResult.refuse(refusal)
	}
	l.GuardFrom = nil
}

// RecordHazard fails the attempt for a file that the agent left, such as a
// nested repository, which would be a danger to the person's git.
func (l *Lane) RecordHazard(path, detail string) {
	l.AgentResult.fail(Reason{Kind: KindGit, Path: path, Detail: detail})
}

// BeginJudging records that only the verdict is missing. If the lane is
// interrupted from here on, its agent does not run again.
func (l *Lane) BeginJudging() { l.Judging = true }

// AwaitsVerdict reports whether the agent has run to its end or to its budget, and its work has not been judged yet.
func (l *Lane) AwaitsVerdict() bool {
	return l.Judging && (l.AgentResult.ExitCode != nil || l.AgentResult.OverBudget)
}

// EndAttempt takes the verdict on a running lane. It reports true if the agent
// is to try again, or has a revision to read; then the lane stays running. Otherwise it concludes the lane.
func (l *Lane) EndAttempt(v *Verdict, maxAttempts int) (again bool, err error) {
	if l.Status != Running {
		return false, fmt.Errorf("lane %s is %s, and has no attempt to end", l.ID, l.Status)
	}
	if l.Attempts < l.Begun && l.AgentResult.cameToAnEnd() {
		l.countAttempt()
		again = l.Failures < maxAttempts && l.retryable(v)
	} else {
		// This verdict finishes a `check` that was interrupted, so it is no attempt. If it
		// fails, the agent runs next only in a lane that the person has given new attempts.
		hasRunBefore, hasNewAttempts := l.Begun > 0, l.Failures == 0
		again = len(v.Reasons) > 0 && hasRunBefore && hasNewAttempts
	}
	if l.HasUnreadRevision() {
		again, l.Failures, l.VerdictUnseen = true, 0, true
	}
	l.Judging = false
	if !again {
		return false, l.Conclude(v)
	}
	l.LastFailure = v.Reasons
	l.keepVerdict(v)
	return true, nil
}

// countAttempt spends the attempt that has begun.
func (l *Lane) countAttempt() {
	l.Attempts = l.Begun
	l.Failures++
}

// retryable reports whether another attempt could do better than v. A broken
// rule is for the person to look at, and setup, a wrong key or a spent budget would only end the same way.
func (l *Lane) retryable(v *Verdict) bool {
	gaveUp := l.AgentResult.ExitCode != nil && *l.AgentResult.ExitCode == ExitNoRetry
	brokeARule := has(v.Reasons, KindOwnership, KindGit, KindRejected)
	setupFailed := has(l.AgentResult.Reasons, KindSetup)
	return len(v.Reasons) > 0 && !gaveUp && !brokeARule && !setupFailed && !l.wasTurnedAway()
}

// wasTurnedAway reports whether a spent budget or a wrong key ended the agent's run. That says nothing of its work.
func (l *Lane) wasTurnedAway() bool {
	return l.AgentResult.OverBudget || slices.ContainsFunc(l.AgentResult.Reasons, func(r Reason) bool { return r.KeyRefused })
}

// Conclude ends a running lane with v: it becomes completed, failed or waiting_approval.
func (l *Lane) Conclude(v *Verdict) error {
	if l.Status != Running {
		return fmt.Errorf("lane %s is %s, and has nothing to conclude", l.ID, l.Status)
	}
	needsTokens := l.AgentResult.NeedsTokens(v)
	answer := l.decisionOn(v.Tests)
	if answer != nil && !answer.Approved && !needsTokens {
		v.Reasons = append(v.Reasons, answer.Rejection())
	}
	next := Completed
	switch {
	case needsTokens:
		next = WaitingApproval
	case len(v.Reasons) > 0:
		next = Failed
	case l.AgentResult.Question != "", v.Tests.Needed && answer == nil:
		next = WaitingApproval
	}
	if l.Attempts < l.Begun && l.AwaitsVerdict() { // `check` has judged an attempt that lacked only its verdict
		l.countAttempt()
	}
	if !l.wasTurnedAway() { // or else the agent has yet to mend it
		l.LastFailure = nil
	}
	l.Verdict, l.Judging = v, false
	l.keepVerdict(v)
	return l.moveTo(next)
}

// LoseAttempt makes the last attempt count for nothing, because a power cut lost
// some of its work. A lane that had a verdict becomes pending.
func (l *Lane) LoseAttempt() error {
	if l.Begun == 0 {
		return nil
	}
	l.AgentResult = l.AgentResult.brokenRules()
	l.AgentResult.fail(Reason{Kind: KindAgent, Detail: "a power cut lost some of the agent's work"})
	l.Attempts, l.Judging = l.Begun-1, false
	l.AgentSession = AgentSession{} // it remembers work that is gone
	l.LostAttempts++
	if l.Verdict == nil {
		return nil
	}
	l.Failures = 0
	return l.moveTo(Pending)
}

// FailedInSetup reports whether setup failed before the agent could start.
func (l *Lane) FailedInSetup() bool { return has(l.AgentResult.Reasons, KindSetup) }

// ReplaceSetupFailure puts the result of running setup again in place of the
// recorded failure. failure is nil if setup passed; the agent has still not run.
func (l *Lane) ReplaceSetupFailure(failure *Reason) {
	if failure == nil {
		failure = &Reason{Kind: KindAgent, Detail: "the agent has not run"}
	}
	isSetup := func(r Reason) bool { return r.Kind == KindSetup }
	reasons := slices.DeleteFunc(slices.Clone(l.AgentResult.Reasons), isSetup)
	reasons = append(reasons, *failure)
	l.AgentResult.Reasons = reasons
}
