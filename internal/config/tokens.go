package config

import (
	"math"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// tokenCount captures the digits before the point, those after it, and the unit.
var tokenCount = lazyregexp.New(`^([0-9]+)(?:\.([0-9]+))?([km]?)$`)

// ParseTokens reads a budget such as 2000000, 500k or 1.5m, in powers of 1000.
func ParseTokens(s string) (int64, error) {
	tokens, ok := countTokens(strings.ToLower(strings.TrimSpace(s)))
	if !ok || tokens < 1 || tokens > lane.MaxBudget {
		return 0, fault.Input("%.40q is not a whole number of tokens from 1 to %dm", s, lane.MaxBudget/1_000_000).
			Hint("write it as 2000000, 500k or 1.5m")
	}
	return tokens, nil
}

// countTokens moves the point by the unit. That is exact, where multiplying a float is not.
func countTokens(text string) (tokens int64, ok bool) {
	parts := tokenCount.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	whole, fraction, unit := parts[1], parts[2], parts[3]
	places := map[string]int{"k": 3, "m": 6}[unit]
	if len(fraction) > places { // this also refuses 2.000, which some write for two thousand
		return 0, false
	}
	tokens, err := strconv.ParseInt(whole+fraction+strings.Repeat("0", places-len(fraction)), 10, 64)
	return tokens, err == nil
}

// parseTokenLimit reads limits.tokens, which is a number or a string. Zero is no limit.
func parseTokenLimit(n *jsondoc.Node) (float64, error) {
	number, isNumber := n.Number()
	text, isText := n.Scalar.(string)
	switch {
	case isNumber && number == 0, isText && strings.TrimSpace(text) == "0":
		return noLimit, nil
	case isText:
		tokens, err := jsondoc.ParseString(n, ParseTokens)
		return float64(tokens), err
	case !isNumber || number != math.Trunc(number) || number < 1 || number > lane.MaxBudget:
		return 0, n.MustBe(`a whole number of tokens, such as 2000000 or "2m", or 0 for no limit`)
	}
	return number, nil
}
