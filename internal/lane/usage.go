package lane

import "slices"

// Tokens are those of one or more model calls, as the gate counted them.
type Tokens struct {
	// Input includes Cached, which the API read from its cache.
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	Cached int64 `json:"cached_tokens"`
}

// Plus returns the sum of t and more.
func (t Tokens) Plus(more Tokens) Tokens {
	return Tokens{Input: t.Input + more.Input, Output: t.Output + more.Output, Cached: t.Cached + more.Cached}
}

// Spent returns what counts towards a budget.
func (t Tokens) Spent() int64 { return t.Input + t.Output }

// AttemptUsage is what one attempt used, however often its agent was started.
type AttemptUsage struct {
	// Attempt is 0 for the calls that were made from `exec` or `shell`.
	Attempt int               `json:"attempt"`
	Models  map[string]Tokens `json:"models,omitempty"`
	// CostUSD is the agent's own estimate, or 0 if it gave none.
	CostUSD float64 `json:"cost_usd,omitempty"`
}

// Tokens returns the sum over all models.
func (a AttemptUsage) Tokens() (sum Tokens) {
	for _, tokens := range a.Models {
		sum = sum.Plus(tokens)
	}
	return sum
}

// Usage has an entry for each attempt that used anything, in the order of their first calls.
type Usage []AttemptUsage

// Tokens returns the sum over all attempts.
func (u Usage) Tokens() (sum Tokens) {
	for _, attempt := range u {
		sum = sum.Plus(attempt.Tokens())
	}
	return sum
}

// CostUSD returns the sum of the agent's own estimates.
func (u Usage) CostUSD() (sum float64) {
	for _, attempt := range u {
		sum += attempt.CostUSD
	}
	return sum
}

// AddTokens counts more tokens for an attempt and a model.
func (l *Lane) AddTokens(attempt int, model string, more Tokens) {
	usage := l.usageOf(attempt)
	if usage.Models == nil {
		usage.Models = map[string]Tokens{}
	}
	usage.Models[model] = usage.Models[model].Plus(more)
}

// usageOf returns an attempt's entry, which it adds if there is none.
func (l *Lane) usageOf(attempt int) *AttemptUsage {
	i := slices.IndexFunc(l.Usage, func(a AttemptUsage) bool { return a.Attempt == attempt })
	if i < 0 {
		i = len(l.Usage)
		l.Usage = append(l.Usage, AttemptUsage{Attempt: attempt})
	}
	return &l.Usage[i]
}
