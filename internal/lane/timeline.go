package lane

import "time"

// Phase is a stretch of a lane's life. It lasts until the next begins.
type Phase struct {
	// Name is prepare, setup, migrate, agent, evidence, checks, or a status in which the lane rests.
	Name    string    `json:"name"`
	Attempt int       `json:"attempt"`
	Began   time.Time `json:"began"`
}

const maxPhases = 100

// Enter adds a phase to the timeline, which keeps the latest ones.
func (l *Lane) Enter(name string, now time.Time) {
	if n := len(l.Timeline); n == 0 || l.Timeline[n-1].Name != name {
		l.Timeline = append(l.Timeline[max(0, n+1-maxPhases):], Phase{Name: name, Began: now.UTC()})
	}
	l.Timeline[len(l.Timeline)-1].Attempt = l.Begun // preparing starts before the attempt has its number
}

// Phase returns the name of the phase that the lane is in, or "" before the first.
func (l *Lane) Phase() string {
	if len(l.Timeline) == 0 {
		return ""
	}
	return l.Timeline[len(l.Timeline)-1].Name
}
