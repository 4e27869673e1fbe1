package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/lane"
)

// Counts are tokens as the gate counted them. Input includes Cached.
type Counts struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	Cached int64 `json:"cached_tokens"`
}

// Spent returns what counts towards a budget. It is 0 for nil.
func (c *Counts) Spent() int64 {
	if c == nil {
		return 0
	}
	return lane.Tokens(*c).Spent()
}

// Used is what a lane, or one of its attempts, took of the model's API.
type Used struct {
	// Counts is nil if the gate counted nothing, as with an API that it does not know. Zeros would say that nothing was used.
	*Counts
	// CostUSD is the agent's own estimate, if it gave one.
	CostUSD float64 `json:"cost_usd,omitempty"`
}

// Usage is what a lane has used over all its attempts.
type Usage struct {
	Used
	Attempts []AttemptUsage `json:"attempts"`
}

// AttemptUsage is one attempt's part of a Usage.
type AttemptUsage struct {
	// Attempt is 0 for the calls that were made from `exec` or `shell`.
	Attempt int `json:"attempt"`
	Used
	// Models has the one that spent most first.
	Models []ModelUsage `json:"models"`
}

// ModelUsage is one model's part of an attempt.
type ModelUsage struct {
	// Model is text from outside, and may be empty.
	Model string `json:"model"`
	Counts
}

// Budget is the bound on a lane's tokens.
type Budget struct {
	// Tokens is what the lane was given, and what each approval grants again.
	Tokens int64 `json:"tokens"`
	// Ceiling is the total of input and output at which the next call is refused.
	Ceiling int64 `json:"ceiling"`
}

// UsageOf reports on what a lane has used. It returns nil if nothing is known of that.
func UsageOf(usage lane.Usage) *Usage {
	total := totalOf(usage)
	if total == nil {
		return nil
	}
	for _, attempt := range usage {
		used := usedOf(attempt.Tokens(), attempt.CostUSD)
		if used != (Used{}) {
			total.Attempts = append(total.Attempts, AttemptUsage{Attempt: attempt.Attempt, Used: used, Models: modelsOf(attempt)})
		}
	}
	return total
}

// totalOf is UsageOf without the attempts.
func totalOf(usage lane.Usage) *Usage {
	used := usedOf(usage.Tokens(), usage.CostUSD())
	if used == (Used{}) {
		return nil
	}
	return &Usage{Used: used}
}

func usedOf(tokens lane.Tokens, costUSD float64) Used {
	used := Used{CostUSD: costUSD}
	if tokens.Spent() > 0 {
		used.Counts = new(Counts(tokens))
	}
	return used
}

func modelsOf(attempt lane.AttemptUsage) []ModelUsage {
	models := []ModelUsage{}
	for _, name := range slices.Sorted(maps.Keys(attempt.Models)) {
		if tokens := attempt.Models[name]; tokens.Spent() > 0 {
			models = append(models, ModelUsage{Model: name, Counts: Counts(tokens)})
		}
	}
	slices.SortStableFunc(models, func(a, b ModelUsage) int { return cmp.Compare(b.Spent(), a.Spent()) })
	return models
}

// BudgetOf returns nil for a lane with no budget. One that comes from the settings is known once the lane has run.
func BudgetOf(l *lane.Lane) *Budget {
	return DescribeBudget(lane.Budget{Tokens: cmp.Or(l.Spec.Budget, l.Budget.Tokens), From: l.Budget.From})
}

// DescribeBudget returns nil for the zero budget.
func DescribeBudget(budget lane.Budget) *Budget {
	if budget.Tokens == 0 {
		return nil
	}
	return &Budget{Tokens: budget.Tokens, Ceiling: budget.Ceiling()}
}
