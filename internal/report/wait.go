package report

import (
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// Waiting says that a pending lane waits for a limit of its agent's API. It is zero for any other lane.
type Waiting struct {
	// WaitsUntil is when the lane may start again.
	WaitsUntil *time.Time `json:"waits_until"`
	// WaitCause is "rate_limit", "quota" or "overload".
	WaitCause string `json:"wait_cause"`
	// WaitReason has the cause in words. It names no time, so that a page can give that in its reader's zone.
	WaitReason string `json:"wait_reason"`
}

// WaitOf returns the wait that keeps l from starting now, or nil. A stopped lane
// has none, since it does not start when the time has passed.
func WaitOf(l *lane.Lane) *lane.Wait {
	if l.Paused {
		return nil
	}
	return l.Waiting(time.Now())
}

func waitingOf(l *lane.Lane) Waiting {
	wait := WaitOf(l)
	if wait == nil {
		return Waiting{}
	}
	return Waiting{WaitsUntil: new(wait.Until.UTC()), WaitCause: wait.Cause, WaitReason: wait.Why()}
}

// waitSentence says why l waits and until when, in this host's time zone, or returns "".
func waitSentence(l *lane.Lane) string {
	wait := WaitOf(l)
	if wait == nil {
		return ""
	}
	return wait.Sentence(time.Now())
}

// whyRetrying names the limit that a running lane's agent is sitting out, or returns "". It
// gives no time, since the agent chooses when to try again.
func whyRetrying(l *lane.Lane) string {
	if l.Status != lane.Running || l.Wait == nil || !time.Now().Before(l.Wait.Until) {
		return ""
	}
	return l.Wait.Why()
}
