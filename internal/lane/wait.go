package lane

import "time"

// A Wait keeps a pending lane from starting while its agent's API turns calls away.
type Wait struct {
	// Cause is "rate_limit", "quota" or "overload".
	Cause string    `json:"cause"`
	Until time.Time `json:"until"`
	// MetBy is the lane whose agent was turned away, if that was another one with the same key.
	MetBy string `json:"met_by,omitempty"`
}

// Sentence says what the lane waits for, and until when, in the local time of now.
func (w Wait) Sentence(now time.Time) string {
	why := "its key has met the API's rate limit"
	switch w.Cause {
	case "quota":
		why = "its key's quota is used up"
	case "overload":
		why = "the API is overloaded"
	}
	if w.MetBy != "" {
		why += ", as lane " + w.MetBy + " found"
	}
	until := w.Until.In(now.Location())
	layout := time.TimeOnly
	if until.Format(time.DateOnly) != now.Format(time.DateOnly) {
		layout = time.DateTime
	}
	return why + "; it waits until " + until.Format(layout+" MST")
}

// Waiting returns what keeps l from starting at that time, or nil.
func (l *Lane) Waiting(now time.Time) *Wait {
	if l.Status != Pending || l.Wait == nil || !now.Before(l.Wait.Until) {
		return nil
	}
	return l.Wait
}
