// Package meter keeps count of what an agent's model calls used, and of how the API answered
// them. Give a Meter to the gate for one container. Wait on Changed, and then call Reading.
package meter

import (
	"maps"
	"math"
	"sync"
	"time"
)

// Unlimited is the allowance of a lane that has no budget.
const Unlimited = math.MaxInt64

// Tokens are those of one or more calls. Input includes Cached, which the API read from its cache.
type Tokens struct{ Input, Output, Cached int64 }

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
	// Answered counts the turns that a model has answered.
	Answered int
	// OverBudget says that the gate has refused a turn because the allowance was spent.
	OverBudget bool
	// Limit is nil unless the latest turn with some model met one.
	Limit *Limit
	// Stalled says that a Limit stands, that no turn has been answered since it was last met, and that none is under way.
	Stalled bool
	// KeyRefused says that the API did not accept the credential of the latest turn.
	KeyRefused bool
}

// A Meter is safe for use by several goroutines.
type Meter struct {
	allowance int64
	changed   chan struct{}

	mu      sync.Mutex
	reading Reading
}

// New returns a Meter that admits turns until their input and output come to allowance.
func New(allowance int64) *Meter {
	return &Meter{allowance: allowance, changed: make(chan struct{}, 1)}
}

// Changed gets a value when Reading has something new. Several changes may share one value.
func (m *Meter) Changed() <-chan struct{} { return m.changed }

// Reading returns a copy of what m has seen. It is final once the gate is detached from the container.
func (m *Meter) Reading() Reading {
	m.mu.Lock()
	defer m.mu.Unlock()
	reading := m.reading
	reading.ByModel = maps.Clone(reading.ByModel)
	return reading
}
