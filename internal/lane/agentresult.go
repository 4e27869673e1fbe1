package lane

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/util/plain"
)

// Exit codes by which an agent says more than "done" or "failed".
const (
	// ExitApproval asks the person for approval.
	ExitApproval = 10
	// ExitNoRetry fails the lane without another attempt.
	ExitNoRetry = 30
)

// Refusal is a git call that the shim refused.
type Refusal struct {
	Argv []string `json:"argv"`
	// ReadIntent says that the call would only have read, so it does not fail the lane.
	ReadIntent bool `json:"read_intent"`
}

func (r Refusal) reason() Reason {
	return Reason{Kind: KindGit, Detail: "the agent tried git " + plain.Command(r.Argv)}
}

// AgentResult is what the host saw the agent do in an attempt. The worktree
// cannot show that, so it still counts when the lane is judged again.
type AgentResult struct {
	// ExitCode is nil until an agent has run to its end.
	ExitCode *int      `json:"exit_code,omitempty"`
	Question string    `json:"question,omitempty"`
	Reasons  []Reason  `json:"reasons,omitempty"`
	Refusals []Refusal `json:"refusals,omitempty"`
	// GitAccepted says that the person has excused the refusals, which then give no reason.
	GitAccepted bool `json:"git_accepted,omitempty"`
	// Summary is the agent's last message.
	Summary string `json:"summary,omitempty"`
	// OverBudget says that the gate refused the agent a call because the lane's budget was spent.
	OverBudget bool `json:"over_budget,omitempty"`
	// Resumed says that the agent went on in the session of an earlier run.
	Resumed bool `json:"resumed,omitempty"`
}

// maxSummaryRunes is the length at which an agent's last message is cut.
const maxSummaryRunes = 4000

// CleanSummary makes an agent's message short and safe to print.
func CleanSummary(message string) string {
	message = strings.TrimRight(strings.TrimLeft(plain.Text(message), "\n"), " \t\n")
	if utf8.RuneCountInString(message) > maxSummaryRunes {
		return fmt.Sprintf("%.*s…", maxSummaryRunes-1, message)
	}
	return message
}

// GitReasons returns the reasons that are about git.
func (a *AgentResult) GitReasons() []Reason {
	return slices.DeleteFunc(slices.Clone(a.Reasons), func(r Reason) bool { return r.Kind != KindGit })
}

// Finished reports whether the work is offered as done, and so is worth checking.
func (a *AgentResult) Finished() bool {
	return a.Question == "" && !has(a.Reasons, KindAgent, KindSetup, KindTimeout, KindRejected)
}

// NeedsTokens reports whether the agent was stopped at its budget, with nothing against it in v but the state of
// its files. That does not fail the lane, or it could never be granted the tokens to put them right.
func (a *AgentResult) NeedsTokens(v *Verdict) bool {
	cannotBeMended := func(r Reason) bool { return r.Kind != KindOwnership && r.Kind != KindConflict }
	return a.OverBudget && !slices.ContainsFunc(v.Reasons, cannotBeMended)
}

// cameToAnEnd reports whether the attempt ended by itself, well or badly. One that was interrupted did not.
func (a *AgentResult) cameToAnEnd() bool {
	endsIt := func(r Reason) bool { return r.Kind == KindSetup || r.TimedOut || r.SandboxEnded }
	return a.ExitCode != nil || a.OverBudget || slices.ContainsFunc(a.Reasons, endsIt)
}

// fail records a reason, unless it is there already.
func (a *AgentResult) fail(reason Reason) {
	if !slices.Contains(a.Reasons, reason) {
		a.Reasons = append(a.Reasons, reason)
	}
}

// end records a failure of the agent or its question, and reports whether it has failed.
func (a *AgentResult) end(end AgentEnd) (failed bool) {
	exit, question := end.Exit, end.Question
	if end.GaveUp || !exit.Passed() && exit.Code != ExitApproval {
		a.fail(end.failure())
		return true
	}
	a.Question = question
	if question == "" && exit.Code == ExitApproval {
		a.Question = "the agent asks for approval"
	}
	return false
}

// maxRefusals bounds the refused reads that are kept, and the other refused calls. The guard log has more.
const maxRefusals = 20

// refuse records a refused git call, once. One that is not a read fails the lane.
func (a *AgentResult) refuse(r Refusal) {
	sameIntent := slices.DeleteFunc(slices.Clone(a.Refusals), func(other Refusal) bool { return other.ReadIntent != r.ReadIntent })
	known := slices.ContainsFunc(sameIntent, func(other Refusal) bool { return slices.Equal(other.Argv, r.Argv) })
	if known || len(sameIntent) >= maxRefusals {
		return
	}
	a.Refusals = append(a.Refusals, r)
	if !r.ReadIntent {
		a.fail(r.reason())
	}
}

// isRefusal reports whether reason is for a refused git call, and not for a file that the agent left.
func (a *AgentResult) isRefusal(reason Reason) bool {
	return slices.ContainsFunc(a.Refusals, func(r Refusal) bool { return r.reason() == reason })
}

func (a *AgentResult) excuseRefusals() {
	others := slices.DeleteFunc(slices.Clone(a.Reasons), a.isRefusal)
	if len(others) < len(a.Reasons) {
		a.Reasons, a.GitAccepted = others, true
	}
}

// brokenRules returns the part of a that still counts when the same attempt starts again.
func (a *AgentResult) brokenRules() AgentResult {
	if a.GitAccepted {
		// Without the excused refusals, so that the same call counts if it is made again.
		return AgentResult{Reasons: a.GitReasons()}
	}
	return AgentResult{Reasons: a.GitReasons(), Refusals: a.Refusals}
}
