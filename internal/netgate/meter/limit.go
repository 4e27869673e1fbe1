package meter

// anyModel stands for the model of a call that names none, such as a WebSocket's handshake,
// and for those beyond maxModels.
const anyModel = ""

// sideInput is the estimate of a request of 16 KiB, which an agent's own instructions exceed.
const sideInput = (16 << 10) / bytesPerToken

// A standing is how the API has been treating the turns with one model.
type standing struct {
	limit Limit
	// These are by the meter's clock. refused is 0 unless limit stands.
	refused, answered int64
	keyRefused        int64 // when the API last turned down the key
	brokeOff          int64 // when a reply last ended in an error after it had begun
	answers           int
	streaming         int
	largest           int64 // the estimate of its largest request
}

// The caller of these methods holds the lock.

// standingOf returns the standing of the model that a request names.
func (m *Meter) standingOf(model string) *standing {
	if m.standings[model] == nil && len(m.standings) > maxModels {
		model = anyModel
	}
	if m.standings[model] == nil {
		m.standings[model] = &standing{}
	}
	return m.standings[model]
}

// noteFailure takes in the API's refusal of a turn.
func (m *Meter) noteFailure(s *standing, f *failure) {
	if f.refusesKey() {
		s.keyRefused = m.tick()
		return
	}
	cause := f.cause()
	if cause == "" {
		return
	}
	now := m.now()
	if s.refused == 0 {
		s.limit.Since = now
	}
	s.limit.Cause, s.limit.Until = cause, f.until(cause, now)
	s.refused = m.tick()
}

// noteAnswer takes in that a model has answered a turn. One that began before a refusal
// does not show that the limit has been lifted.
func (m *Meter) noteAnswer(s *standing, began int64) {
	s.answers++
	s.answered = m.tick()
	for _, lifted := range []*standing{s, m.standings[anyModel]} {
		if lifted.refused < began {
			lifted.refused = 0
		}
	}
}

func (m *Meter) tick() int64 {
	m.clock++
	return m.clock
}

// isSide reports whether a model has only had side calls, such as for a title: its requests are
// small, and far smaller than another's. The agent goes on without those, and cannot go on with them alone.
func (m *Meter) isSide(s *standing) bool {
	return s != m.standings[anyModel] && s.largest < sideInput && s.largest < m.largest/4
}

// countAnswers returns how many turns have been answered, apart from side calls.
func (m *Meter) countAnswers() (count int) {
	for _, s := range m.standings {
		if !m.isSide(s) {
			count += s.answers
		}
	}
	return count
}

// latestLimit returns the limit that was met last, or zero, and whether the agent is stalled by it.
func (m *Meter) latestLimit() (limit Limit, stalled bool) {
	var refused, answered int64
	streaming := 0
	for _, s := range m.standings {
		if m.isSide(s) {
			continue
		}
		if s.refused > refused {
			limit, refused = s.limit, s.refused
		}
		answered = max(answered, s.answered)
		streaming += s.streaming
	}
	return limit, refused > answered && streaming == 0
}

// isKeyRefused reports whether the API has turned down the key for the agent's main model, which has the
// largest request, and has answered nothing since. A gateway does that for any model that a good key may not use.
func (m *Meter) isKeyRefused() bool {
	var refused, answered int64
	for model, s := range m.standings {
		if model == anyModel || s.largest == m.largest {
			refused = max(refused, s.keyRefused)
		}
		answered = max(answered, s.answered)
	}
	return refused > answered
}

// hasBrokenOff reports whether a reply has ended in an error after it had begun, and nothing has been answered since.
func (m *Meter) hasBrokenOff() bool {
	var brokeOff, answered int64
	for _, s := range m.standings {
		if !m.isSide(s) {
			brokeOff, answered = max(brokeOff, s.brokeOff), max(answered, s.answered)
		}
	}
	return brokeOff > answered
}
