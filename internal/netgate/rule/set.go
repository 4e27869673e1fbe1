package rule

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Set is an immutable list of entries. The zero value matches nothing.
type Set struct {
	rules map[Rule]bool
	ports map[Rule][]uint16 // the allowed ports of each name; the key's Port is zero
}

// NewSet parses entries, whose presets must already be expanded.
func NewSet(entries []string) (Set, error) {
	s := Set{make(map[Rule]bool, len(entries)), make(map[Rule][]uint16)}
	for _, entry := range entries {
		if IsPreset(entry) {
			return Set{}, fault.Input("%s cannot be used here", entry).Hint("name the registry's host")
		}
		r, err := parse(entry)
		if err != nil {
			return Set{}, err
		}
		s.rules[r] = true
		name := Rule{Host: r.Host, Wildcard: r.Wildcard}
		if r.Port == 0 {
			s.ports[name] = append(s.ports[name], 80, 443)
		} else {
			s.ports[name] = append(s.ports[name], r.Port)
		}
	}
	return s, nil
}

// Match returns the most specific rule that covers t: the longest name, and
// for equal names the one with a port. It costs two look-ups for each label of
// the host, however large the set is.
func (s Set) Match(t Target) (Rule, bool) {
	// Try the host itself, then a wildcard on each of its parents.
	for host, wildcard := t.Host, false; host != ""; wildcard = true {
		if r := (Rule{host, t.Port, wildcard}); t.Port != 0 && s.rules[r] {
			return r, true
		}
		if r := (Rule{host, 0, wildcard}); t.isWeb() && s.rules[r] {
			return r, true
		}
		_, host, _ = strings.Cut(host, ".")
	}
	return Rule{}, false
}

// Ports returns, in order, each port on which Match finds a rule for host.
func (s Set) Ports(host string) (ports []uint16) {
	for wildcard := false; host != ""; wildcard = true {
		ports = append(ports, s.ports[Rule{host, 0, wildcard}]...)
		_, host, _ = strings.Cut(host, ".")
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
