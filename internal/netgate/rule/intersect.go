package rule

import (
	"cmp"
	"slices"
	"strings"
)

// Intersect returns entries that allow exactly the requests that both lists allow. A
// preset or an invalid entry allows nothing.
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

// Covers reports whether one of entries allows every request that entry does. If entry
// has no port, port 443 stands for it.
func Covers(entries []string, entry string) bool {
	r, err := Parse(entry)
	if err != nil {
		return false
	}
	r.Port = cmp.Or(r.Port, 443)
	return slices.ContainsFunc(parseAll(entries), func(other Rule) bool {
		common, ok := other.intersect(r)
		return ok && common == r
	})
}

func parseAll(entries []string) (rules []Rule) {
	for _, entry := range entries {
		if r, err := Parse(entry); err == nil {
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

	switch {
	case r.allowsPath(other.Path):
		common.Path = other.Path
	case other.allowsPath(r.Path):
		common.Path = r.Path
	default:
		return Rule{}, false
	}

	if r.Methods != "" || other.Methods != "" {
		common.Methods = listMethods(func(method string) bool { return r.allowsMethod(method) && other.allowsMethod(method) })
		if common.Methods == "" {
			return Rule{}, false
		}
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
