package lane

import (
	"fmt"
	"slices"
	"time"
)

// Blocked is a host or a request that the network gate refused to the lane.
type Blocked struct {
	Host string `json:"host"`
	// Method and Path are empty if the host was refused whatever is asked of it.
	Method string `json:"method,omitempty"`
	Path   string `json:"path,omitempty"`
	// Reason is empty if the host is simply not in the allowlist.
	Reason string `json:"reason,omitempty"`
	// Count is how many times it was refused.
	Count int `json:"count"`
	// Fix tells the person what to do about it, such as the command that allows the host.
	Fix string `json:"fix"`
	// Entry is the allowlist entry that would allow it. It is empty if none would, as for a private address.
	Entry string `json:"entry,omitempty"`
}

// CheckStatus is how a check ended.
type CheckStatus string

// The ways in which a check can end.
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

// Verdict is the result of judging a lane's worktree. The lane has failed if there are Reasons,
// unless it is at its budget and may yet mend them.
type Verdict struct {
	// Tree is the id of the git tree that was judged: the base plus the lane's change.
	Tree string `json:"tree"`
	// Base is the commit that the lane was on. A rebase leaves the earlier verdicts on an earlier one.
	Base string `json:"base,omitempty"`
	// Changed lists the paths in which Tree differs from the base.
	Changed []string `json:"changed,omitempty"`
	// Renamed counts the files that were moved. Changed has both paths of each.
	Renamed int `json:"renamed,omitempty"`
	// Added and Deleted count lines.
	Added   int `json:"added"`
	Deleted int `json:"deleted"`
	// Unjudged lists new directories that ignore themselves with a .gitignore, as caches do. Tree does not hold them.
	Unjudged []string `json:"unjudged,omitempty"`
	Reasons  []Reason `json:"reasons,omitempty"`
	// Checks has an entry for every declared check, also for those that were skipped.
	Checks  []Check   `json:"checks,omitempty"`
	Blocked []Blocked `json:"blocked,omitempty"`
	// Took is the time from the start of the attempt, or of `check`, to this verdict.
	Took time.Duration `json:"took_ns"`

	// Ignored lists the files that the agent added and git ignores. Tree does not hold them.
	Ignored []string `json:"ignored,omitempty"`
	// EmptySubmodules lists the submodules, which had no files while the lane ran and was checked.
	EmptySubmodules []string  `json:"empty_submodules,omitempty"`
	Tests           TestEdits `json:"tests,omitzero"`

	// Fingerprint is a hash that is quicker to compute than Tree. While it stays the same, the worktree has not been edited.
	Fingerprint string `json:"fingerprint,omitempty"`

	// RunConfig and Marks let a bundle be made from the verdict later.
	RunConfig *RunConfig `json:"terms,omitempty"`
	Marks     Marks      `json:"marks,omitzero"`
}

// FileCount returns how many files the change touches. A renamed file counts once.
func (v *Verdict) FileCount() int { return len(v.Changed) - v.Renamed }

// NothingChecked reports whether v was reached with no check declared. It returns false if v is nil.
func (v *Verdict) NothingChecked() bool { return v != nil && len(v.Checks) == 0 }

// Reasons returns a copy of the reasons of the lane's verdict, or nil if it has no verdict.
// Those for a refused git call get the command that accepts it as their Fix.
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

// BlockedHosts lists the hosts of v.Blocked. It is never nil, so it encodes as a JSON array.
func (v *Verdict) BlockedHosts() []string {
	hosts := []string{}
	for _, blocked := range v.Blocked {
		if !slices.Contains(hosts, blocked.Host) {
			hosts = append(hosts, blocked.Host)
		}
	}
	return hosts
}
