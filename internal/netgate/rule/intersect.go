package rule

import (
	"slices"
	"strings"
)

// Intersect returns entries that match exactly the targets that both lists match. A
// preset or an invalid entry matches nothing.
func Intersect(a, b []string) (both []string) {
	others := parseAll(b)
	for _, x := range parseAll(a) {
		for _, y := range others {
			if common, ok := x.intersect(y); ok {
				both = append(both, common.String())
			}
		}
	}
	slices.Sort(both)
	return slices.Compact(both)
}

func parseAll(entries []string) (rules []Rule) {
	for _, entry := range entries {
		if r, err := parse(entry); err == nil {
			rules = append(rules, r)
		}
	}
	return rules
}

func (r Rule) intersect(other Rule) (common Rule, ok bool) {
	switch {
	case r.coversNames(other):
		common = other
	case other.coversNames(r):
		common = r
	default:
		return Rule{}, false
	}
	// Port zero means both 80 and 443, so an explicit port is the narrower of the two.
	common.Port = max(r.Port, other.Port)
	oneIsWeb := min(r.Port, other.Port) == 0 && Target{Port: common.Port}.isWeb()
	return common, r.Port == other.Port || oneIsWeb
}

// coversNames reports whether r matches every name that other does, whatever the ports.
func (r Rule) coversNames(other Rule) bool {
	if r.Host == other.Host {
		return r.Wildcard == other.Wildcard
	}
	return r.Wildcard && strings.HasSuffix(other.Host, "."+r.Host)
}
