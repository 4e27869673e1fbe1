package lane

import (
	"fmt"
	"slices"

	"github.com/laneward/laneward/internal/util/plain"
)

// Exit codes by which an agent says more than "done" or "failed".
const (
	ExitApproval = 10
	ExitNoRetry  = 30
)

// Refusal is a git call that the shim refused.
type Refusal struct {
	Argv       []string `json:"argv"`
	ReadIntent bool     `json:"read_intent"`
}

func (r Refusal) reason() Reason {
	return Reason{Kind: KindGit, Detail: "the agent tried git " + plain.Command(r.Argv)}
}

// AgentResult is what was observed during the last attempt. The worktree cannot
// show it, so judging the lane again keeps it.
type AgentResult struct {
	// ExitCode is nil until an agent has run to its end.
	ExitCode *int      `json:"exit_code,omitempty"`
	Question string    `json:"question,omitempty"`
	Reasons  []Reason  `json:"reasons,omitempty"`
	Refusals []Refusal `json:"refusals,omitempty"`
	// GitAccepted says that the person has excused the refusals, which then give no reason.
	GitAccepted bool `json:"git_accepted,omitempty"`
}

// Fail records a reason, once.
func (c *AgentResult) Fail(kind Kind, format string, args ...any) {
	if r := (Reason{Kind: kind, Detail: fmt.Sprintf(format, args...)}); !slices.Contains(c.Reasons, r) {
		c.Reasons = append(c.Reasons, r)
	}
}

// Exited records the end of the agent and the question, if any, in its output.
func (c *AgentResult) Exited(code int, question string) {
	c.ExitCode = &code
	switch {
	case code != 0 && code != ExitApproval:
		c.Fail(KindAgent, "the agent exited with code %d", code)
	case question != "":
		c.Question = question
	case code == ExitApproval:
		c.Question = "the agent asks for approval"
	}
}

// Broken returns the reasons that are about git.
func (c *AgentResult) Broken() []Reason {
	return slices.DeleteFunc(slices.Clone(c.Reasons), func(r Reason) bool { return r.Kind != KindGit })
}

// Finished reports whether the work is offered as done, and so worth checking.
func (c *AgentResult) Finished() bool {
	return c.Question == "" && !has(c.Reasons, KindAgent, KindSetup, KindTimeout, KindRejected)
}

// maxRefusals bounds the refusals of each intent that are kept; the guard log has more.
const maxRefusals = 20

// Refuse records a refused git call, once. One that is not a read fails the lane.
func (c *AgentResult) Refuse(r Refusal) {
	alike := slices.DeleteFunc(slices.Clone(c.Refusals), func(other Refusal) bool { return other.ReadIntent != r.ReadIntent })
	known := slices.ContainsFunc(alike, func(other Refusal) bool { return slices.Equal(other.Argv, r.Argv) })
	if known || len(alike) >= maxRefusals {
		return
	}
	c.Refusals = append(c.Refusals, r)
	if !r.ReadIntent {
		c.Fail(KindGit, "%s", r.reason().Detail)
	}
}

// isRefusal reports whether reason is for a refused git call, as against something that the agent left behind.
func (c *AgentResult) isRefusal(reason Reason) bool {
	return slices.ContainsFunc(c.Refusals, func(r Refusal) bool { return r.reason() == reason })
}

func (c *AgentResult) excuseRefusals() {
	others := slices.DeleteFunc(slices.Clone(c.Reasons), c.isRefusal)
	if len(others) < len(c.Reasons) {
		c.Reasons, c.GitAccepted = others, true
	}
}

// Standing returns the part of c that holds when an attempt that was cut short starts again.
func (c *AgentResult) Standing() AgentResult {
	if c.GitAccepted {
		return AgentResult{Reasons: c.Broken()} // so that the same call counts if it is made again
	}
	return AgentResult{Reasons: c.Broken(), Refusals: c.Refusals}
}
