package wording

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/plain"
)

// Blocked returns a row for each refusal that is shown, with its fix, and one that counts the
// others. Neighbours that have the same reason share a row for it.
func Blocked(shown []lane.Blocked, more int) (rows []Row) {
	for i, b := range shown {
		rows = append(rows, refusal(b))
		if b.Reason != "" && (i+1 == len(shown) || shown[i+1].Reason != b.Reason) {
			rows = append(rows, row(Note, "why", "%s", b.Reason))
		}
	}
	// A look-up does not say which port it is for.
	if i := slices.IndexFunc(shown, func(b lane.Blocked) bool { return b.Entry == b.Host && !strings.Contains(b.Host, ":") }); i >= 0 {
		rows = append(rows, row(Note, "ports", "%s", OtherPorts(shown[i].Host)))
	}
	if more > 0 {
		rest := row(Caution, "network", "blocked %d more, which --json lists", more)
		rest.Action = ShowNetwork
		rows = append(rows, rest)
	}
	return rows
}

func refusal(b lane.Blocked) Row {
	r := row(Caution, "network", "blocked %s (%s)", b.Name(), plain.Count(b.Count, "time"))
	switch {
	case b.Fix == "":
	case b.Entry == "" || !strings.HasPrefix(b.Fix, "laneward "): // advice, and no command
		r.Text += ": " + b.Fix
	default:
		r.Command, r.Action, r.Entry = b.Fix, Allow, b.Entry
	}
	return r
}

// OtherPorts says how to allow more of a host than an entry with no port does.
func OtherPorts(host string) string {
	return "a name alone opens 80 and 443; for ssh or a database, allow " + host + ":PORT (ssh is 22)"
}
