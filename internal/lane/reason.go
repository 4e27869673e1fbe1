package lane

import (
	"fmt"
	"slices"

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
	KindConflict  Kind = "conflict"
)

// Reason is one cause of a failed verdict. Code goes by its fields, and never reads Detail.
type Reason struct {
	Kind Kind `json:"kind"`
	// Detail says the same as the other fields, for people.
	Detail string `json:"detail"`

	// Step is the name of the check, or the setup command, that failed.
	Step string `json:"step,omitempty"`
	// ExitCode is that of the step or the agent. It is 0 if that did not get to exit.
	ExitCode int `json:"exit_code,omitempty"`
	// TimedOut says that it was stopped at its time limit.
	TimedOut bool `json:"timed_out,omitempty"`
	// SandboxEnded says that its container ended before it did.
	SandboxEnded bool `json:"sandbox_ended,omitempty"`
	// KeyRefused says that the agent's API did not accept its key.
	KeyRefused bool `json:"key_refused,omitempty"`
	// Output has the lines that say why a check or a setup command failed.
	Output string `json:"output,omitempty"`
	// OnBase is how a failed check does without the lane's change.
	OnBase CheckStatus `json:"on_base,omitempty"`

	// Path is the file that the reason is about.
	Path string `json:"path,omitempty"`
	// Protected says that Path is within the owned paths, but is owned only by an entry that names it.
	Protected bool `json:"protected,omitempty"`
	// Submodule is the submodule that Path lies in. No lane may change that, whatever it owns.
	Submodule string `json:"submodule,omitempty"`
	// OutsideCone says that the base has something at Path which a sparse lane did not get.
	OutsideCone bool `json:"outside_cone,omitempty"`
	// MorePaths counts the unowned paths that have no reason of their own, because there are too many.
	MorePaths int `json:"more_paths,omitempty"`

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

// CheckFailure is the reason for a check that did not pass.
func CheckFailure(name string, exit Exit) Reason { return exit.stepFailure(KindCheck, name) }

// SetupFailure is the reason for a setup command or a migration that did not pass.
func SetupFailure(argv []string, exit Exit) Reason {
	return exit.stepFailure(KindSetup, plain.Command(argv))
}

// BeforeChecks marks a failure of setup as having happened on the checks' copy, not in the worktree.
func (r Reason) BeforeChecks() Reason {
	r.Detail += " before the checks"
	return r
}

// UnownedPath is the reason for a change to a file outside the owned paths.
func UnownedPath(file string) Reason {
	return Reason{Kind: KindOwnership, Path: file, Detail: file + " is outside owned_paths"}
}

// ProtectedPath is the reason for a change to a protected file that no owned path names.
func ProtectedPath(file string) Reason {
	detail := file + " steers Laneward, CI, an editor, a shell or an agent, so it is owned only by an entry that names it"
	return Reason{Kind: KindOwnership, Path: file, Protected: true, Detail: detail}
}

// SubmodulePath is the reason for a change to a submodule, or to a file in it.
func SubmodulePath(file, submodule string) Reason {
	detail := file + " is inside the submodule " + submodule
	if file == submodule {
		detail = file + " is a submodule"
	}
	detail += ", which is another repository: a lane cannot change it"
	return Reason{Kind: KindOwnership, Path: file, Submodule: submodule, Detail: detail}
}

// OutsideConePath is the reason for a file that would replace one which a sparse lane has never seen.
func OutsideConePath(file string) Reason {
	detail := file + " is outside your sparse checkout, so the lane never saw the base's version and cannot change it"
	return Reason{Kind: KindOwnership, Path: file, OutsideCone: true, Detail: detail}
}

// MoreUnownedPaths stands for count reasons about ownership that are left out.
func MoreUnownedPaths(count int) Reason {
	return Reason{Kind: KindOwnership, MorePaths: count, Detail: fmt.Sprintf("%d more paths are outside owned_paths", count)}
}

func has(reasons []Reason, kinds ...Kind) bool {
	return slices.ContainsFunc(reasons, func(r Reason) bool { return slices.Contains(kinds, r.Kind) })
}
