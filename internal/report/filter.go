package report

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
)

// A Filter selects lanes for a list. The zero value selects all.
type Filter struct {
	// Repository, unless it is "", is the git directory that a lane must belong to.
	Repository string
	// States come from ParseStates. A lane must be in one of them, if there are any.
	States []State
}

// A State is a lane.Status, or one of the finer states below.
type State string

// The states that are not a status.
const (
	Applied State = "applied"
	// Unapplied is a completed lane with a change that is not applied.
	Unapplied State = "unapplied"
	Stale     State = "stale"
	Stopped   State = "stopped"
)

// StateNames lists what ParseStates accepts.
const StateNames = "pending, running, waiting_approval, completed, failed, applied, unapplied, stale, stopped"

// ParseStates reads lists of states, such as "failed,waiting_approval".
func ParseStates(lists []string) (states []State, err error) {
	for _, list := range lists {
		for name := range strings.SplitSeq(list, ",") {
			name = strings.TrimSpace(name)
			if !slices.Contains(strings.Split(StateNames, ", "), name) {
				return nil, fault.Input("%.80q is not a status", name).Hint("use one of: %s", StateNames)
			}
			states = append(states, State(name))
		}
	}
	return states, nil
}

func (s State) holdsFor(r *Lane) bool {
	switch s {
	case Applied:
		return r.Applied
	case Unapplied:
		return r.Status == lane.Completed && len(r.Changed) > 0 && !r.Applied
	case Stale:
		return r.Stale
	case Stopped:
		return r.Stopped
	}
	return r.Status == lane.Status(s)
}

// needsWorktrees reports whether the filter depends on edits that were made after a verdict.
func (f Filter) needsWorktrees() bool {
	return slices.ContainsFunc(f.States, func(s State) bool { return s == Applied || s == Unapplied || s == Stale })
}

// maySelect reports whether a lane is worth describing, by its record alone.
func (f Filter) maySelect(l *lane.Lane) bool {
	if f.Repository != "" && l.Repository != f.Repository {
		return false
	}
	return mayBeStranded(l) || f.needsWorktrees() || f.selects(&Lane{Status: l.Status, Stopped: l.Paused})
}

func (f Filter) selects(r *Lane) bool {
	return len(f.States) == 0 || slices.ContainsFunc(f.States, func(s State) bool { return s.holdsFor(r) })
}
