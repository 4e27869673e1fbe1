package lane

import (
	"fmt"
	"slices"
)

// The methods here take a pod's news into the lane at home. A pod that has been broken into could say anything.

const (
	// maxAttemptsInAPod bounds what a pod can claim, since each attempt has files and rows at home.
	maxAttemptsInAPod = 1000
	// maxClaimedTokens bounds each count that a pod reports, so that no sum of them overflows.
	maxClaimedTokens = 1 << 36
)

// TakeTree records that the worktree has been brought to a tree of the pod's.
func (l *Lane) TakeTree(tree string) { l.Job.Tree = tree }

// CountTreeBytes records that more of the pod's trees has been received.
func (l *Lane) CountTreeBytes(more int64) { l.Job.TreeBytes += more }

// CheckAttempt refuses the number of an attempt that the lane's pod cannot have come to.
func (l *Lane) CheckAttempt(number int) error {
	if first := l.Job.Sent.Begun; number < first || number > first+maxAttemptsInAPod {
		return fmt.Errorf("lane %s cannot be at attempt %d", l.ID, number)
	}
	return nil
}

// TakeResult records how one of the pod's attempts has ended, without counting it. The store keeps an
// attempt's result up to date only until it counts, so save the lane before you call TakeProgress.
func (l *Lane) TakeResult(attempt int, result AgentResult) {
	l.Begun, l.AgentResult = attempt, result
	l.Attempts = min(l.Attempts, max(attempt-1, 0))
}

// TakeVerdict adds to the lane's history a verdict on its latest attempt, after which the pod went on.
func (l *Lane) TakeVerdict(v *Verdict) error {
	if l.Job.Verdicts >= maxAttemptsInAPod {
		return fmt.Errorf("lane %s cannot have so many verdicts", l.ID)
	}
	l.keepVerdict(v)
	l.Job.Verdicts++
	return nil
}

// TakeProgress copies from the pod's record of the lane what its attempts have changed. It
// takes nothing that says what the lane may do, where its files are, or what its status is.
// hasItsWork says that the worktree holds all that the agent had done by then.
//
// An attempt that has its last verdict counts only with CollectJob. If the pod is lost
// before that, the next one judges it again, with its question and its broken rules.
func (l *Lane) TakeProgress(inPod *Lane, hasItsWork bool) {
	l.Begun, l.AgentResult = inPod.Begun, inPod.AgentResult
	if inPod.Verdict == nil {
		l.takeCounts(inPod)
	} else if l.Attempts < l.Begun {
		l.Attempts, l.Failures = l.Begun-1, max(inPod.Failures-1, 0)
	}
	l.Judging = hasItsWork && (inPod.Judging || inPod.Verdict != nil)
	l.RevisionsRead, l.VerdictUnseen = min(max(inPod.RevisionsRead, 0), len(l.Revisions)), inPod.VerdictUnseen
	l.MayMendSetup = l.MayMendSetup || inPod.hasStartedAgent() // wherever it runs next, setup meets the agent's work
	l.AgentSession, l.Budget.Tokens = inPod.AgentSession, inPod.Budget.Tokens
	l.takeUsage(inPod.Usage)
	l.takeWait(inPod)
	l.Unenforced, l.GuardFrom = inPod.Unenforced, nil
	if inPod.GuardFrom != nil { // so that losing the pod does not excuse a refused git call
		l.GuardFrom = new(l.Job.Sent.LogSizes[GuardLog] + max(*inPod.GuardFrom, 0))
	}

	phases := inPod.Timeline[max(0, len(inPod.Timeline)-maxPhases):]
	if inPod.Phase() == string(inPod.Status) && len(phases) > 0 {
		phases = phases[:len(phases)-1] // its status here is yet to be decided
	}
	l.Timeline = slices.Clone(phases)
}

func (l *Lane) takeCounts(inPod *Lane) {
	l.Attempts = min(max(inPod.Attempts, 0), l.Begun)
	l.Failures, l.LastFailure = max(inPod.Failures, 0), inPod.LastFailure
}

// takeUsage raises the lane's counts to the pod's. It lowers none, so a pod cannot win the lane more budget.
func (l *Lane) takeUsage(claimed Usage) {
	more := func(have, claimed int64) int64 { return max(min(claimed, maxClaimedTokens), have) - have }
	for _, attempt := range claimed {
		if attempt.Attempt < 0 || attempt.Attempt > l.Begun {
			continue
		}
		usage := l.usageOf(attempt.Attempt)
		usage.CostUSD = max(usage.CostUSD, attempt.CostUSD)
		for model, tokens := range attempt.Models {
			have := usage.Models[model]
			l.AddTokens(attempt.Attempt, model, Tokens{
				Input: more(have.Input, tokens.Input), Output: more(have.Output, tokens.Output), Cached: more(have.Cached, tokens.Cached),
			})
		}
	}
}

func (l *Lane) takeWait(inPod *Lane) {
	l.Wait, l.WaitsInARow = nil, max(inPod.WaitsInARow, 0)
	if inPod.Wait != nil && inPod.Verdict == nil {
		l.Wait = &Wait{Cause: inPod.Wait.Cause, Until: inPod.Wait.Until, Account: l.Job.Sent.Account}
	}
}

// CollectJob records how the run in the pod has ended, once all its results are at home.
func (l *Lane) CollectJob(end JobEnd, inPod *Lane) {
	l.takeCounts(inPod)
	l.Job.End = &end
}
