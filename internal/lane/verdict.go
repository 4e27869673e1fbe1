package lane

import (
	"fmt"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/plain"
)

// Kind says what a reason for failing is about.
type Kind string

// The kinds of reason.
const (
	KindAgent     Kind = "agent"
	KindOwnership Kind = "ownership"
	KindGit       Kind = "git"
	KindCheck     Kind = "check"
	KindSetup     Kind = "setup"
	KindTimeout   Kind = "timeout"
	KindRejected  Kind = "rejected"
)

// Reason is one cause of a failed verdict.
type Reason struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
	// Output is the end of what a failed check or setup command printed.
	Output string `json:"output,omitempty"`
	// OnBase is as in Check, for the reason of a failed one.
	OnBase CheckStatus `json:"on_base,omitempty"`
	// Fix is the command by which the person can let this pass.
	Fix string `json:"fix,omitempty"`
}

// Sentence is the detail, with how a failed check does on the base.
func (r Reason) Sentence() string {
	switch r.OnBase {
	case CheckFailed:
		return r.Detail + "; it also fails on the base"
	case CheckPassed:
		return r.Detail + "; it passes on the base"
	}
	return r.Detail
}

// Blocked is a host that the gate refused.
type Blocked struct {
	Host  string `json:"host"`
	Count int    `json:"count"`
	Fix   string `json:"fix"`
}

// CheckStatus is how a check ended.
type CheckStatus string

// The ends of a check.
const (
	CheckPassed  CheckStatus = "passed"
	CheckFailed  CheckStatus = "failed"
	CheckSkipped CheckStatus = "skipped"
)

// Check is the result of one declared check.
type Check struct {
	Name       string      `json:"name"`
	Status     CheckStatus `json:"status"`
	ExitCode   *int        `json:"exit_code"`
	DurationMS int64       `json:"duration_ms"`
	// OnBase is how a failed check does without the lane's change. It is empty if the check did not get to run there.
	OnBase CheckStatus `json:"on_base,omitempty"`
}

// Verdict is the judgement of one tree.
type Verdict struct {
	// Tree is the git tree that was judged: the base plus the change.
	Tree     string        `json:"tree"`
	Changed  []string      `json:"changed,omitempty"`
	Added    int           `json:"added"`
	Deleted  int           `json:"deleted"`
	Unjudged []string      `json:"unjudged,omitempty"`
	Reasons  []Reason      `json:"reasons,omitempty"`
	Checks   []Check       `json:"checks,omitempty"`
	Blocked  []Blocked     `json:"blocked,omitempty"`
	Took     time.Duration `json:"took_ns"`

	// Ignored lists what the agent added under ignored names, which Tree does not hold.
	Ignored []string `json:"ignored,omitempty"`
	// EmptySubmodules had no files while the lane ran and was checked.
	EmptySubmodules []string `json:"empty_submodules,omitempty"`
	// Tests is about the lane's edits to the tests that judge it.
	Tests TestEdits `json:"tests,omitzero"`

	// Fingerprint shows quickly that the worktree still gives Tree.
	Fingerprint string `json:"fingerprint,omitempty"`

	// RunConfig and Marks are what a bundle needs.
	RunConfig *RunConfig `json:"terms,omitempty"`
	Marks     Marks      `json:"marks,omitzero"`
}

// NothingChecked reports whether v was reached with no check declared. It is false of a nil v.
func (v *Verdict) NothingChecked() bool { return v != nil && len(v.Checks) == 0 }

// Reasons returns those of the lane's verdict, each with its Fix if it has one.
func (l *Lane) Reasons() []Reason {
	if l.Verdict == nil {
		return nil
	}
	reasons := slices.Clone(l.Verdict.Reasons)
	for i, reason := range reasons {
		if l.AgentResult.isRefusal(reason) {
			reasons[i].Fix = fmt.Sprintf("laneward check %s --accept %s", l.ID, AcceptGit)
		}
	}
	return reasons
}

// maxStrays bounds the ownership reasons; Changed still lists every path.
const maxStrays = 20

// Judge gives the reasons that conduct and ownership hold against a change.
func (l *Lane) Judge(changed []string, protected Protected) []Reason {
	reasons, strays := slices.Clone(l.AgentResult.Reasons), 0
	for _, file := range changed {
		if !l.Spec.ReadOnly && protected.Owns(l.Spec.Owned, file) {
			continue
		}
		if strays++; strays > maxStrays {
			continue
		}
		reason := Reason{Kind: KindOwnership, Detail: file + " is outside owned_paths"}
		if !l.Spec.ReadOnly && l.Spec.Owned.Owns(file) {
			reason.Detail = file + " steers Laneward, CI, an editor, a shell or an agent, so it is owned only by an entry that names it"
		}
		if !l.Spec.ReadOnly {
			reason.Fix = fmt.Sprintf("laneward check %s --own %s", l.ID, plain.ShellWord(file))
		}
		reasons = append(reasons, reason)
	}
	if more := strays - maxStrays; more > 0 {
		reasons = append(reasons, Reason{Kind: KindOwnership, Detail: fmt.Sprintf("%d more paths are outside owned_paths", more)})
	}
	return reasons
}

// Conclude ends a running lane with v.
func (l *Lane) Conclude(v *Verdict) error {
	if l.Status != Running {
		return fmt.Errorf("lane %s is %s, and has nothing to conclude", l.ID, l.Status)
	}
	answer := l.decisionOn(v.Tests)
	if answer != nil && !answer.Approved {
		v.Reasons = append(v.Reasons, answer.rejection())
	}
	next := Completed
	switch {
	case len(v.Reasons) > 0:
		next = Failed
	case l.AgentResult.Question != "", v.Tests.Needed && answer == nil:
		next = WaitingApproval
	}
	if l.AwaitsVerdict() {
		l.Attempts = l.Begun
	}
	l.Verdict, l.Judging, l.LastFailure = v, false, nil
	return l.MoveTo(next)
}

// AwaitsVerdict reports whether the agent has run to its end, and the judging of its work was cut short.
func (l *Lane) AwaitsVerdict() bool { return l.Judging && l.AgentResult.ExitCode != nil }

// Retryable reports whether another attempt is in order after v. Breaking a rule is
// for the person to look at, and setup would only fail the same way.
func (l *Lane) Retryable(v *Verdict) bool {
	gaveUp := l.AgentResult.ExitCode != nil && *l.AgentResult.ExitCode == ExitNoRetry
	return len(v.Reasons) > 0 && !gaveUp &&
		!has(v.Reasons, KindOwnership, KindGit, KindRejected) && !has(l.AgentResult.Reasons, KindSetup)
}

func has(reasons []Reason, kinds ...Kind) bool {
	return slices.ContainsFunc(reasons, func(r Reason) bool { return slices.Contains(kinds, r.Kind) })
}
