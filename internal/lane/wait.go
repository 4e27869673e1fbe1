package lane

import "time"

// The causes of a Wait. Only a quota needs the person, who may have to buy more.
const (
	CauseRateLimit = "rate_limit"
	CauseQuota     = "quota"
	CauseOverload  = "overload"
)

// A Wait says that an agent's API turns its key's calls away for now. It keeps a pending lane
// from starting. On a running lane, whose agent is retrying by itself, it only holds other lanes.
type Wait struct {
	Cause string    `json:"cause"`
	Until time.Time `json:"until"`
	// Account is a digest of the key and the API's host. It is not for showing.
	Account string `json:"account"`
	// MetBy is the lane whose agent was turned away, if that was another one with the same key.
	MetBy string `json:"met_by,omitempty"`
}

// Why says what the lane waits for.
func (w Wait) Why() string {
	why := "its key has met the API's rate limit"
	switch w.Cause {
	case CauseQuota:
		why = "its key's quota is used up"
	case CauseOverload:
		why = "the API is overloaded"
	}
	if w.MetBy != "" {
		why += ", as lane " + w.MetBy + " found"
	}
	return why
}

// Sentence says what the lane waits for, and until when, in the local time of now.
func (w Wait) Sentence(now time.Time) string {
	until := w.Until.In(now.Location())
	layout := time.TimeOnly
	if until.Format(time.DateOnly) != now.Format(time.DateOnly) {
		layout = time.DateTime
	}
	return w.Why() + "; it waits until " + until.Format(layout+" MST")
}

// Waiting returns what keeps l from starting at that time, or nil.
func (l *Lane) Waiting(now time.Time) *Wait {
	if l.Status != Pending || l.Wait == nil || !now.Before(l.Wait.Until) {
		return nil
	}
	return l.Wait
}

// SetWait records what the API has told the lane's key, or nil if nothing keeps it waiting.
func (l *Lane) SetWait(w *Wait) { l.Wait = w }

const (
	// The back-off starts at firstBackoff, or at firstQuotaBackoff, and doubles up to maxBackoff.
	firstBackoff      = 5 * time.Second
	firstQuotaBackoff = time.Minute
	maxBackoff        = 15 * time.Minute
	// trustedWaits is how many times in a row the API's own time is taken, however soon it is.
	trustedWaits = 3
)

// BeginWait records that a limit has ended the agent's run, which costs no attempt. w.Until is the time
// that the API named, or zero. madeHeadway says that the agent got on for a good while first.
func (l *Lane) BeginWait(w Wait, madeHeadway bool, now time.Time) {
	if madeHeadway {
		l.WaitsInARow = 0
	}
	backoff := firstBackoff
	if w.Cause == CauseQuota {
		backoff = firstQuotaBackoff
	}
	backoff = min(backoff<<min(l.WaitsInARow, 10), maxBackoff)
	isTrusted := !w.Until.IsZero() && l.WaitsInARow < trustedWaits
	if soonest := now.Add(backoff); !isTrusted && w.Until.Before(soonest) {
		w.Until = soonest
	}
	w.Until = w.Until.UTC()
	l.Wait = &w
	l.WaitsInARow++
}
