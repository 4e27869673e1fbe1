package lane

import (
	"fmt"
	"slices"
	"time"
)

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

// BlockedHosts lists the hosts of Blocked. It is never nil.
func (v *Verdict) BlockedHosts() []string {
	hosts := []string{}
	for _, blocked := range v.Blocked {
		hosts = append(hosts, blocked.Host)
	}
	return hosts
}
