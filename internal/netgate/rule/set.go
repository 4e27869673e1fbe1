package rule

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Set is an immutable list of entries. The zero value matches nothing.
type Set struct {
	// byName holds the rules for each name. Those with a port come first.
	byName map[name][]Rule
}

// A name is a rule's host.
type name struct {
	host     string
	wildcard bool
}

// NewSet parses entries, whose presets must already be expanded.
func NewSet(entries []string) (Set, error) {
	s := Set{make(map[name][]Rule, len(entries))}
	for _, entry := range entries {
		if IsPreset(entry) {
			return Set{}, fault.Input("%s cannot be used here", entry).Hint("name the registry's host")
		}
		r, err := Parse(entry)
		if err != nil {
			return Set{}, err
		}
		key := name{r.Host, r.Wildcard}
		s.byName[key] = append(s.byName[key], r)
	}
	for _, rules := range s.byName {
		slices.SortStableFunc(rules, func(a, b Rule) int { return int(b.Port) - int(a.Port) })
	}
	return s, nil
}

// forHost returns the rules whose name covers host, the longest name first. It costs
// one look-up for each label of the host, however many other names the set has.
func (s Set) forHost(host string) (rules []Rule) {
	// Try the host itself, then a wildcard on each of its parents.
	for wildcard := false; host != ""; wildcard = true {
		rules = append(rules, s.byName[name{host, wildcard}]...)
		_, host, _ = strings.Cut(host, ".")
	}
	return rules
}

// Rules returns the rules that cover t, whatever their methods and paths. The most
// specific comes first: the longest name, and for equal names the one with a port.
func (s Set) Rules(t Target) []Rule {
	return slices.DeleteFunc(s.forHost(t.Host), func(r Rule) bool { return !slices.Contains(r.ports(), t.Port) })
}

// Match returns the first of s.Rules(t).
func (s Set) Match(t Target) (Rule, bool) {
	rules := s.Rules(t)
	if len(rules) == 0 {
		return Rule{}, false
	}
	return rules[0], true
}

// Ports returns, in order, each port on which Match finds a rule for host.
func (s Set) Ports(host string) (ports []uint16) {
	for _, r := range s.forHost(host) {
		ports = append(ports, r.ports()...)
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (r Rule) ports() []uint16 {
	if r.Port == 0 {
		return []uint16{80, 443}
	}
	return []uint16{r.Port}
}

// CountHosts returns how many different hosts entries name. The same host on another
// port counts as another, but not with other methods or another path.
func CountHosts(entries []string) int {
	hosts := make(map[Rule]bool)
	for _, r := range parseAll(entries) {
		hosts[Rule{Host: r.Host, Port: r.Port, Wildcard: r.Wildcard}] = true
	}
	return len(hosts)
}
