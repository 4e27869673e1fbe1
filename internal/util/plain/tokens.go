package plain

import "strconv"

// Tokens gives a count to three figures, in the form that --budget reads: 812, 45.3k, 1.52M.
// It rounds down, so that a count below a budget never reads as more than that.
func Tokens(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	unit, suffix := int64(1000), "k"
	if n >= 1_000_000 {
		unit, suffix = 1_000_000, "M"
	}
	step := unit / 100 // what the last figure stands for
	for step < unit && n/step >= 1000 {
		step *= 10
	}
	return strconv.FormatFloat(float64(n-n%step)/float64(unit), 'f', -1, 64) + suffix
}
