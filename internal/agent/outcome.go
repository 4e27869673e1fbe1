package agent

// Outcome is what an agent's own output says of its run. The agent could make any of it up.
type Outcome struct {
	// Session is the id by which its conversation can be resumed, or "". It is safe as an argument.
	Session string
	// CostUSD is its estimate of the cost, or 0. CostOfSession says that this includes the session's earlier runs.
	CostUSD       float64
	CostOfSession bool
	// GaveUp says that it ended on an error, whatever its exit code.
	GaveUp bool
}
