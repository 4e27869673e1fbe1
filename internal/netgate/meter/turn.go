package meter

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
)

// A Turn is one call that a Meter has admitted. Only Sent may be called from another goroutine
// than the one that reads the reply.
type Turn struct {
	meter    *Meter
	began    int64     // by the meter's clock
	asked    string    // the model that the request names
	standing *standing // that model's; the meter's lock guards it
	input    int64     // the estimate of the request
	reserved int64

	reply *reply // nil until Watch, and on a WebSocket
	tally tally
	early Tokens // the first figures, which the meter has had before the end

	sent                                  atomic.Bool
	streaming, answered, failed, hasEnded bool
}

// Sent says that the request is leaving. From then on the API may charge for it, even if
// the lane hangs up before the reply begins.
func (t *Turn) Sent() { t.sent.Store(true) }

// Unanswered says that the API could not be reached, or that the gate dropped its reply.
func (t *Turn) Unanswered() { t.failed = true }

// start notes that the API has accepted the turn.
func (t *Turn) start() {
	if t.streaming {
		return
	}
	defer t.meter.lock()()
	t.streaming = true
	t.standing.streaming++
}

// take takes the next event of the reply. Most events do not touch the meter.
func (t *Turn) take(e *event) {
	isFirstFigure := e.hasUsage && !t.tally.hasUsage
	t.tally.add(e)
	if e.isFailure {
		t.fail(&e.failure)
		return
	}
	t.start()
	// An API may accept a turn and then say that it is overloaded, so only output is an answer.
	isFirstOutput := e.text > 0 && !t.answered && !t.failed
	if !isFirstFigure && !isFirstOutput {
		return
	}
	defer t.meter.lock()()
	if isFirstFigure {
		t.tally.model = t.model() // keep the name that they are counted under
		t.early = t.tally.usage.tokens()
		t.meter.count(t.model(), t.early)
	}
	if isFirstOutput {
		t.answer()
	}
}

func (t *Turn) fail(f *failure) {
	defer t.meter.lock()()
	t.failed = true
	if t.streaming {
		t.standing.brokeOff = t.meter.tick()
	}
	t.meter.noteFailure(t.standing, f)
}

// model returns the name that the turn is counted under.
func (t *Turn) model() string { return cmp.Or(t.tally.model, t.asked, unknownModel) }

// answer notes that the model has answered. The caller holds the lock.
func (t *Turn) answer() {
	t.answered = true
	t.meter.noteAnswer(t.standing, t.began)
}

// countRest gives the meter the turn's tokens, less the early ones. Those were the turn's own
// model's, unless another has taken the turn over. The caller holds the lock.
func (t *Turn) countRest(byModel map[string]Tokens) {
	counted := t.early
	take := func(model string) {
		t.meter.count(model, byModel[model].beyond(counted))
		counted = counted.beyond(byModel[model])
	}
	take(t.model())
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		if model != t.model() {
			take(model)
		}
	}
}

// End settles the turn, with an estimate for the figures that have not come. It may be called twice.
func (t *Turn) End() {
	if t.hasEnded {
		return
	}
	t.hasEnded = true
	if t.reply != nil {
		t.reply.finish()
	}
	byModel := t.tally.reported(t.model())
	mayBeCharged := t.tally.hasOutput || !t.failed && (t.streaming || t.sent.Load())
	if mayBeCharged {
		addTo(byModel, t.model(), t.tally.missing(t.input))
	}

	m := t.meter
	defer m.lock()()
	t.countRest(byModel)
	m.longest = max(m.longest, byModel[t.model()].spent())
	if !t.answered && !t.failed && t.tally.usage.tokens().Output > 0 {
		t.answer()
	}
	if t.streaming {
		t.standing.streaming--
	}
	m.release(t)
}
