// Package version compares the versions of toolchains with the ranges that projects ask for.
package version

import (
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A Range is a range as npm or Python writes it: bounds that must all hold, with
// || between alternatives. Text without a number allows every version.
//
// A semver library does not fit here. It would reject Python's "~=" and "==", and it
// cannot tell the minimum of a range.
type Range string

var (
	versionBound  = lazyregexp.New(`([<>=!~^]*)\s*v?(\d+(?:\.\d+)*)(\.[xX*])?`) // an operator and a version
	hyphenRange   = lazyregexp.New(`(\S+)\s+-\s+(\S+)`)                         // as in "18 - 20"
	versionNumber = lazyregexp.New(`\d+(\.\d+)*`)
)

// Allows reports whether version is in the range.
func (r Range) Allows(version string) bool {
	have := partsOf(version)
	fails := func(bound []string) bool { return !satisfies(have, bound[1], partsOf(bound[2])) }
	expanded := hyphenRange.ReplaceAllString(string(r), ">=$1 <=$2")
	for alternative := range strings.SplitSeq(expanded, "||") {
		if !slices.ContainsFunc(versionBound.FindAllStringSubmatch(alternative, -1), fails) {
			return true
		}
	}
	return false
}

// And returns the range of the versions that are in both r and other.
func (r Range) And(other Range) Range {
	var alternatives []string
	for first := range strings.SplitSeq(string(r), "||") {
		for second := range strings.SplitSeq(string(other), "||") {
			alternatives = append(alternatives, strings.Join(strings.Fields(first+" "+second), " "))
		}
	}
	return Range(strings.Join(alternatives, " || "))
}

// satisfies reports whether the version have meets one bound. It compares only as
// many parts as want has, so 20.5.1 equals 20.
func satisfies(have []int, operator string, want []int) bool {
	compareFirst := func(n int) int { return slices.Compare(have[:min(n, len(have))], want[:min(n, len(want))]) }
	order := compareFirst(len(want))
	switch operator {
	case ">=":
		return order >= 0
	case ">":
		return order > 0
	case "<=":
		return order <= 0
	case "<":
		return order < 0
	case "!=":
		return order != 0
	case "^": // npm: the same major version
		return order >= 0 && compareFirst(1) == 0
	case "~": // npm: the same minor version
		return order >= 0 && compareFirst(2) == 0
	case "~=": // Python: only the last part may be higher
		return order >= 0 && compareFirst(len(want)-1) == 0
	}
	return order == 0
}

// Minimum returns the highest inclusive lower bound in r, or "". For "^18 || >=20.1" it is 20.1.
func (r Range) Minimum() string {
	highest := ""
	withoutUpperEnds := hyphenRange.ReplaceAllString(string(r), "$1")
	for _, bound := range versionBound.FindAllStringSubmatch(withoutUpperEnds, -1) {
		operator, version := bound[1], bound[2]
		if !slices.Contains([]string{"<", "<=", "!=", ">"}, operator) && IsNewer(version, highest) {
			highest = version
		}
	}
	return highest
}

// IsNewer reports whether version a is higher than b. Any version is higher than "".
func IsNewer(a, b string) bool { return slices.Compare(partsOf(a), partsOf(b)) > 0 }

// partsOf returns the numbers of the first version in text.
func partsOf(text string) (parts []int) {
	for part := range strings.SplitSeq(versionNumber.FindString(text), ".") {
		if n, err := strconv.Atoi(part); err == nil {
			parts = append(parts, n)
		}
	}
	return parts
}

// Truncate returns the first version in text, cut to at most n parts. For "go1.24.3" and 2 it is "1.24".
func Truncate(text string, n int) string {
	parts := strings.Split(versionNumber.FindString(text), ".")
	return strings.Join(parts[:min(n, len(parts))], ".")
}
