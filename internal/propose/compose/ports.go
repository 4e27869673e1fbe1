package compose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxRange is how many ports of a range are listed.
const maxRange = 16

// A portDefinition is [[ADDRESS:]PUBLISHED:]INSIDE[/PROTOCOL]. It may be written as a mapping.
type portDefinition string

func (p *portDefinition) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*p = portDefinition(node.Value)
		return nil
	}
	var long struct{ Target, Published, Protocol string }
	err := node.Decode(&long)
	*p = portDefinition(long.Published + ":" + long.Target + "/" + cmp.Or(long.Protocol, "tcp"))
	return err
}

// ports returns the TCP ports, in the order in which they are written.
func ports(definitions []portDefinition, expand func(string) string) ([]Port, error) {
	var all []Port
	for _, written := range definitions {
		some, ok := parsePorts(expand(string(written)))
		if !ok {
			return nil, fmt.Errorf("%q is not a port, such as 5432 or 15432:5432", written)
		}
		for _, port := range some {
			listed := slices.ContainsFunc(all, func(p Port) bool { return p == port || p.Inside == port.Inside && port.Published == 0 })
			if !listed {
				all = append(all, port)
			}
		}
	}
	return all, nil
}

func parsePorts(text string) ([]Port, bool) {
	text, protocol, _ := strings.Cut(strings.TrimSpace(text), "/")
	fields := strings.Split(":"+text, ":")
	published, inside := fields[len(fields)-2], fields[len(fields)-1]
	if !isKnown(inside) || protocol != "" && !strings.EqualFold(protocol, "tcp") {
		return nil, true
	}
	if published == "" || !isKnown(published) {
		published = "0"
	}
	first, count := parseRange(inside)
	firstPublished, countPublished := parseRange(published)
	if first == 0 || count < 1 || countPublished < 1 {
		return nil, false
	}
	var all []Port
	for i := range min(count, maxRange) {
		port := Port{Inside: first + i}
		// Of a wider range, the engine picks any port that is free.
		if firstPublished != 0 && countPublished == count {
			port.Published = firstPublished + i
		}
		all = append(all, port)
	}
	return all, true
}

// parseRange reads "80" or "80-89". For anything else, count is less than 1.
func parseRange(text string) (first, count int) {
	from, to, _ := strings.Cut(text, "-")
	low, errLow := strconv.ParseUint(from, 10, 16)
	high, errHigh := strconv.ParseUint(cmp.Or(to, from), 10, 16)
	if errLow != nil || errHigh != nil {
		return 0, 0
	}
	return int(low), int(high) - int(low) + 1
}
