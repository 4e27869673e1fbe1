package agent

import (
	"strconv"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Outcome is what an agent's own output says of its run. The agent could make any of it up.
type Outcome struct {
	// Session is the id by which its conversation can be resumed, or "". It is safe as an argument.
	Session string
	// CostUSD is its estimate of the cost, or 0. CostOfSession says that this includes the session's earlier runs.
	CostUSD       float64
	CostOfSession bool
	// GaveUp says that it ended on an error, whatever its exit code.
	GaveUp bool
	// Recovered says that it got over such an error after all. It may still exit 1 because of it.
	Recovered bool
}

// sessionID cannot be read as an option, a path or more than one word.
var sessionID = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}$`)

// maxCostUSD is more than any run costs. It keeps sums of made-up figures finite.
const maxCostUSD = 1e6

// setSession ignores text that is not an id.
func (o *Outcome) setSession(text string) {
	if text != "" && sessionID.MatchString(text) {
		o.Session = text
	}
}

// addCost adds the cost of one step. It ignores text that is not an amount.
func (o *Outcome) addCost(text string) {
	if cost, ok := parseCost(text); ok {
		o.CostUSD += cost
	}
}

// setSessionCost takes the cost of the whole session so far. It ignores text that is not an amount.
func (o *Outcome) setSessionCost(text string) {
	if cost, ok := parseCost(text); ok {
		o.CostUSD, o.CostOfSession = cost, true
	}
}

func parseCost(text string) (cost float64, ok bool) {
	cost, err := strconv.ParseFloat(text, 64)
	return cost, err == nil && cost > 0 && cost <= maxCostUSD
}
