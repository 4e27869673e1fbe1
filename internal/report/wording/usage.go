package wording

import (
	"fmt"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/plain"
)

// Usage returns a row for a lane's tokens and one for its cost, as far as they are known. Either argument may be nil.
func Usage(usage *report.Usage, budget *report.Budget) (rows []Row) {
	if usage == nil {
		return nil
	}
	if usage.Counts != nil {
		spent := plain.Tokens(usage.Spent())
		if budget != nil {
			spent += " of " + plain.Tokens(budget.Ceiling)
		}
		split := fmt.Sprintf("%s in", plain.Tokens(usage.Input))
		if usage.Cached > 0 {
			split += fmt.Sprintf(" (%s cached)", plain.Tokens(usage.Cached))
		}
		tokens := row(Note, "tokens", "%s: %s, %s out", spent, split, plain.Tokens(usage.Output))
		rows = append(rows, tokens.withCommand(ShowUsage, ""))
	}
	if usage.CostUSD > 0 {
		cost := row(Note, "cost", "%s, by the agent's own estimate", Dollars(usage.CostUSD))
		rows = append(rows, cost.withCommand(ShowUsage, ""))
	}
	return rows
}

// Dollars gives a cost in cents, and never as nothing.
func Dollars(usd float64) string {
	if usd < 0.005 {
		return "under $0.01"
	}
	return fmt.Sprintf("$%.2f", usd)
}

// budgetQuestion stands in place of the checks and the question of a lane that is at its budget.
func budgetQuestion(r *report.Lane) []Row {
	more := "as much again"
	if r.Budget != nil {
		more = plain.Tokens(r.Budget.Tokens) + " more tokens"
	}
	return append(budgetSpent(),
		row(Note, "go on", "grant it %s", more).withCommand(Answer, "laneward approve "+r.ID),
		row(Note, "give up", "fail it, with its work kept").withCommand(Answer, "laneward reject "+r.ID),
	)
}

func budgetSpent() []Row {
	return []Row{
		row(Caution, "budget", "it is spent, so the agent was stopped before it had finished"),
		row(Note, "check", "nothing was checked"),
	}
}
