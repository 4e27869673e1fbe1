package lane

import "github.com/laneward/laneward/internal/util/plain"

// Budget bounds the tokens that a lane spends before the person is asked.
type Budget struct {
	// Tokens is the budget that was in force when the lane last ran, or 0 for none.
	Tokens int64 `json:"tokens,omitempty"`
	// From is what the lane had spent when the person last granted that much again.
	From int64 `json:"from,omitempty"`
}

// Ceiling returns the total at which the next call is refused, or 0 if there is no budget.
func (b Budget) Ceiling() int64 {
	if b.Tokens == 0 {
		return 0
	}
	return b.From + b.Tokens
}

// AsksForBudget reports whether l waits for the person to grant it more tokens.
func (l *Lane) AsksForBudget() bool { return l.Status == WaitingApproval && l.AgentResult.OverBudget }

// SetBudget records the budget that is in force, or 0 for none.
func (l *Lane) SetBudget(tokens int64) { l.Budget.Tokens = tokens }

func (l *Lane) budgetQuestion() string {
	spent, more := plain.Tokens(l.Usage.Tokens().Spent()), plain.Tokens(l.Budget.Tokens)
	return "the lane has reached its budget, with " + spent + " tokens spent; may it spend " + more + " more?"
}
