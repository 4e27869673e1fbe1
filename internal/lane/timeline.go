package lane

import (
	"slices"
	"time"
)

// Phase is one entry of a lane's timeline. It lasts until the next one begins.
type Phase struct {
	// Name is prepare, setup, migrate, agent, evidence or checks while the lane runs, and otherwise its status.
	Name string `json:"name"`
	// Attempt is the number of the attempt that the phase belongs to, or 0 before the first.
	Attempt int       `json:"attempt"`
	Began   time.Time `json:"began"`
}

// maxPhases is how many of the latest phases a timeline keeps.
const maxPhases = 100

// Enter adds a phase to the timeline, unless the lane is in that phase already.
func (l *Lane) Enter(name string, now time.Time) {
	if len(l.Timeline) == 0 || l.Phase() != name {
		l.Timeline = append(l.Timeline, Phase{Name: name, Began: now.UTC()})
	}
	if excess := len(l.Timeline) - maxPhases; excess > 0 {
		l.Timeline = l.Timeline[excess:]
	}
	// A phase that goes on gets the number too, because "prepare" can start before its attempt has begun.
	l.Timeline[len(l.Timeline)-1].Attempt = l.Begun
}

// Phase returns the name of the phase that the lane is in, or "" before the first.
func (l *Lane) Phase() string {
	if len(l.Timeline) == 0 {
		return ""
	}
	return l.Timeline[len(l.Timeline)-1].Name
}

// hasStartedAgent reports whether the timeline shows a run of the agent.
func (l *Lane) hasStartedAgent() bool {
	return slices.ContainsFunc(l.Timeline, func(phase Phase) bool { return phase.Name == "agent" })
}

// CreatedAfterStartOf reports whether l was created after other first left the pending state.
// If other names l as a lane that it comes after, it then means a removed one with the same id.
func (l *Lane) CreatedAfterStartOf(other *Lane) bool {
	for _, phase := range other.Timeline {
		if phase.Name != string(Pending) {
			return l.Created.After(phase.Began)
		}
	}
	return false
}
