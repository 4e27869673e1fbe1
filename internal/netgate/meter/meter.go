// Package meter keeps count of what an agent's model calls used, and of how the API answered
// them. Give a Meter to the gate for one container. Wait on Changed, and then call Reading.
//
// The gate asks CallOf whether a request makes a model generate. It writes the body of one that
// does to a Request, gets a Turn for it from Begin, and has the Turn Watch the reply. For a
// WebSocket, a Socket does the same for each message.
//
// The figures are the API's own. Where they never come, an estimate stands in: see tally.
package meter

import (
	"maps"
	"math"
	"sync"
	"time"
)

// Unlimited is the allowance of a lane that has no budget.
const Unlimited = math.MaxInt64

// A Cause says why an API turns calls away for now.
type Cause string

// The causes of a Limit.
const (
	RateLimit Cause = "rate_limit"
	Quota     Cause = "quota"
	Overload  Cause = "overload"
)

// A Limit is an API's refusal that waiting can lift.
type Limit struct {
	Cause Cause
	// Since is when the first of an unbroken run of such refusals came.
	Since time.Time
	// Until is the time that the API named in the latest, or zero.
	Until time.Time
}

// A Reading is what a Meter has seen so far.
type Reading struct {
	ByModel map[string]Tokens
	// Answered counts the turns that a model has answered, apart from side calls.
	Answered int
	// OverBudget says that the gate has refused a turn because the allowance was spent.
	OverBudget bool
	// Limit is nil unless some model has met one, and no later turn with that model has been
	// answered. Of several, it is the one that was met last.
	Limit *Limit
	// Stalled says that a Limit stands, that no turn has been answered since the latest
	// refusal, and that no reply is streaming now. It and Limit leave out a model that has
	// only had small side calls, such as for a title.
	Stalled bool
	// KeyRefused says that the API did not accept the key for the agent's main model, and has answered nothing since.
	KeyRefused bool
	// BrokeOff says that the API ended its latest reply with an error in mid-stream. Side calls do not count.
	BrokeOff bool
}

// A Meter is safe for use by several goroutines.
type Meter struct {
	allowance int64
	changed   chan struct{}
	now       func() time.Time

	mu         sync.Mutex
	byModel    map[string]Tokens
	overBudget bool

	spent    int64         // the input and output in byModel
	reserved int64         // what the turns in progress may still add to spent
	freed    chan struct{} // closed and replaced when a turn ends
	longest  int64         // the most that one turn has used

	// clock ticks at each admission, refusal and answer, to tell which came first.
	clock     int64
	standings map[string]*standing // by the model that the request named
	largest   int64                // the estimate of the largest request
}

// New returns a Meter that admits turns until their input and output come to allowance.
func New(allowance int64) *Meter {
	return &Meter{
		allowance: allowance, changed: make(chan struct{}, 1), now: time.Now,
		freed: make(chan struct{}), standings: map[string]*standing{anyModel: {}},
	}
}

// Changed gets a value when Reading has something new. Several changes may share one value.
func (m *Meter) Changed() <-chan struct{} { return m.changed }

// Reading returns a copy of what m has seen. It is final once the gate is detached from the container.
func (m *Meter) Reading() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	reading := Reading{
		ByModel: maps.Clone(m.byModel), Answered: m.countAnswers(),
		OverBudget: m.overBudget, KeyRefused: m.isKeyRefused(), BrokeOff: m.hasBrokenOff(),
	}
	if limit, stalled := m.latestLimit(); limit.Cause != "" {
		reading.Limit, reading.Stalled = &limit, stalled
	}
	return reading
}

// news is the part of a Meter whose change is signalled.
type news struct {
	spent                           int64
	limit                           Limit
	overBudget, keyRefused, stalled bool
}

func (m *Meter) news() news {
	limit, stalled := m.latestLimit()
	return news{spent: m.spent, limit: limit, overBudget: m.overBudget, keyRefused: m.isKeyRefused(), stalled: stalled}
}

// lock locks m. The function that it returns unlocks m, and signals Changed if there is news.
func (m *Meter) lock() (unlock func()) {
	m.mu.Lock()
	before := m.news()
	return func() {
		defer m.mu.Unlock()
		if m.news() == before {
			return
		}
		select {
		case m.changed <- struct{}{}:
		default:
		}
	}
}

// count adds tokens to those of a model. The caller holds the lock.
func (m *Meter) count(model string, more Tokens) {
	if more == (Tokens{}) {
		return
	}
	if m.byModel == nil {
		m.byModel = map[string]Tokens{}
	}
	addTo(m.byModel, model, more)
	m.spent = sum(m.spent, more.spent())
}
