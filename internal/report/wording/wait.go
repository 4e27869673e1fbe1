package wording

import (
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

// Cause names the cause of a wait in a word or two.
func Cause(cause string) string {
	if cause == lane.CauseRateLimit {
		return "rate limit"
	}
	return cause
}

// wait says why a lane waits for its agent's API, and what the person can do about that.
func wait(r *report.Lane) []Row {
	return []Row{
		{Mark: waitMark(r), Label: "waits", Text: r.HeldBy, Action: Wait},
		row(Note, "try now", "that has cost it no attempt; to end the wait").withCommand(Wait, "laneward retry "+r.ID),
		row(Note, "pause", "to keep it from starting by itself").withCommand(Wait, "laneward stop "+r.ID),
	}
}

// waits reports whether the API is what holds a lane. An error that keeps it from running matters more.
func waits(r *report.Lane) bool { return r.WaitsUntil != nil && r.Trouble == "" }

func waitMark(r *report.Lane) Mark {
	if r.WaitCause == lane.CauseQuota {
		return Caution
	}
	return Note
}

func retrying(r *report.Lane) []Row {
	if r.Retrying == "" {
		return nil
	}
	return []Row{row(Note, "retrying", "%s, so the agent is trying again by itself", r.Retrying)}
}
