package meter

// anyModel has a limit that was met before a model was named, as by a WebSocket's handshake.
const anyModel = ""

// A standingLimit is a Limit that no later turn has got past.
type standingLimit struct {
	Limit
	met int64 // the latest refusal, by the meter's clock
}

// The caller of these methods holds the lock.

// noteFailure takes in the API's refusal of a turn with a model.
func (m *Meter) noteFailure(model string, f *failure) {
	if f.refusesKey() {
		m.keyRefused = true
		return
	}
	cause := f.cause()
	if cause == "" {
		return
	}
	if _, known := m.limits[model]; !known && len(m.limits) >= maxModels {
		model = anyModel
	}
	now := m.now()
	limit, stands := m.limits[model]
	if !stands {
		limit.Since = now
	}
	m.clock++
	limit.Cause, limit.Until, limit.met = cause, f.until(cause, now), m.clock
	m.limits[model] = limit
	m.refusedLast = true
}

// noteAnswer takes in that a model has answered a turn. One that began before a refusal
// does not show that the limit has been lifted.
func (m *Meter) noteAnswer(model string, began int64) {
	m.answered++
	m.keyRefused, m.refusedLast = false, false
	for _, name := range []string{model, anyModel} {
		if m.limits[name].met < began {
			delete(m.limits, name)
		}
	}
}

// latestLimit returns the limit that was met last, or zero.
func (m *Meter) latestLimit() Limit {
	var latest standingLimit
	for _, limit := range m.limits {
		if limit.met > latest.met {
			latest = limit
		}
	}
	return latest.Limit
}

func (m *Meter) isStalled() bool { return len(m.limits) > 0 && m.refusedLast && m.streamingNow == 0 }
