package bundle

import (
	"errors"
	"fmt"

	"github.com/laneward/laneward/internal/lane"
)

// These bounds are far above what a lane uses, and keep every sum from overflowing.
const (
	maxUsageEntries = 10_000 // attempts, and the models of all attempts together
	maxTokens       = 1 << 48
	maxCostUSD      = 1e15
	// MaxModelName is the length of the longest name of a model, in characters.
	MaxModelName = 200
)

// checkUsage refuses counts that no lane could have. A model's name is free text.
func checkUsage(usage lane.Usage, budget lane.Budget) error {
	if !areCounts(budget.From) || budget.Tokens < 0 || budget.Tokens > lane.MaxBudget {
		return errors.New("its budget is not a number of tokens")
	}
	seen, models := map[int]bool{}, 0
	for _, attempt := range usage {
		if attempt.Attempt < 0 || seen[attempt.Attempt] {
			return fmt.Errorf("its usage has attempt %d, which is not the number of one attempt", attempt.Attempt)
		}
		seen[attempt.Attempt] = true
		models += len(attempt.Models)
		if err := checkAttemptUsage(attempt); err != nil {
			return err
		}
	}
	if max(len(usage), models) > maxUsageEntries {
		return fmt.Errorf("its usage has more than %d entries", maxUsageEntries)
	}
	return nil
}

func checkAttemptUsage(attempt lane.AttemptUsage) error {
	if attempt.CostUSD < 0 || attempt.CostUSD > maxCostUSD {
		return fmt.Errorf("its usage has %g, which is not a cost", attempt.CostUSD)
	}
	for model, tokens := range attempt.Models {
		if len([]rune(model)) > MaxModelName {
			return fmt.Errorf("its usage has a model whose name is over %d characters", MaxModelName)
		}
		if !areCounts(tokens.Input, tokens.Output, tokens.Cached) || tokens.Cached > tokens.Input {
			return fmt.Errorf("its usage of %.80q is not a count of tokens", model)
		}
	}
	return nil
}

func areCounts(counts ...int64) bool {
	for _, count := range counts {
		if count < 0 || count > maxTokens {
			return false
		}
	}
	return true
}
