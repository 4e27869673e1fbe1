package lane

import (
	"fmt"
	"time"

	units "github.com/docker/go-units"
)

// Exit is how a command in a container ended.
type Exit struct {
	// Code is 0 too if the command timed out or its container ended.
	Code int
	// TimedOutAfter is the command's time limit, if it was stopped at that.
	TimedOutAfter time.Duration
	// SandboxEnded says that the container ended before the command did.
	SandboxEnded bool
	// OutOfMemoryAt is the container's memory limit, if the kernel killed a process for reaching it.
	OutOfMemoryAt int64
	// Output is the end of what the command printed, or the lines that say why it failed, if that was kept.
	Output string
}

// Exited reports whether the command ended by itself, so that Code means something.
func (e Exit) Exited() bool { return e.TimedOutAfter == 0 && !e.SandboxEnded }

// Passed reports whether the command exited with code 0.
func (e Exit) Passed() bool { return e.Exited() && e.Code == 0 }

// MemoryNote goes after a sentence about the command. It is "" unless memory ran out.
func (e Exit) MemoryNote() string {
	if e.OutOfMemoryAt == 0 {
		return ""
	}
	return ": it ran out of memory (the limit is " + units.BytesSize(float64(e.OutOfMemoryAt)) + ")"
}

// reason fills a Reason in from e. what says how the command failed.
func (e Exit) reason(kind Kind, what string) Reason {
	return Reason{
		Kind: kind, Detail: what + e.MemoryNote(), Output: e.Output,
		ExitCode: e.Code, TimedOut: e.TimedOutAfter > 0, SandboxEnded: e.SandboxEnded,
	}
}

func (e Exit) stepFailure(kind Kind, step string) Reason {
	how := fmt.Sprintf("exited with code %d", e.Code)
	switch {
	case e.TimedOutAfter > 0:
		how = "timed out after " + e.TimedOutAfter.String()
	case e.SandboxEnded:
		how = "ended its sandbox"
	}
	reason := e.reason(kind, step+" "+how)
	reason.Step = step
	return reason
}

func (end AgentEnd) failure() Reason {
	e := end.Exit
	switch {
	case e.TimedOutAfter > 0:
		return e.reason(KindTimeout, "the agent was stopped after "+e.TimedOutAfter.String())
	case e.SandboxEnded:
		return e.reason(KindAgent, "the sandbox ended before the command did")
	}
	what := fmt.Sprintf("the agent exited with code %d", e.Code)
	switch {
	case end.RefusedKey != "":
		what = "the API did not accept its key, " + end.RefusedKey + "; " + end.KeyFix
	case end.WasStopped:
		what = "the agent was stopped"
	case e.Code == 0 || e.Code == ExitApproval:
		what = "the agent gave up on an error"
	}
	if end.BrokeOff && end.RefusedKey == "" {
		what += ": its API's last reply broke off"
	}
	reason := e.reason(KindAgent, what)
	reason.KeyRefused = end.RefusedKey != ""
	return reason
}
