package integrate

import (
	"context"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// order puts each member after those that it needs, and otherwise keeps their order. A lane that
// lacks an earlier one is an error if the lanes were named, and is skipped if not.
func (j *Job) order(ctx context.Context, named bool) error {
	var ordered []*member
	visited := map[*member]bool{}
	var visit func(m *member) error
	visit = func(m *member) error {
		if visited[m] {
			return nil
		}
		visited[m] = true
		earlier, missing, err := j.earlierLanes(ctx, m)
		if err != nil {
			return err
		}
		for _, other := range earlier {
			if err := visit(other); err != nil {
				return err
			}
			if slices.Contains(ordered, other) {
				m.needs = append(m.needs, other)
				m.needs = append(m.needs, other.needs...)
			} else {
				missing = append(missing, other.lane.ID)
			}
		}
		switch {
		case len(missing) == 0 || m.inCheckout:
			ordered = append(ordered, m)
		case named:
			return j.lacksEarlier(m, missing)
		default:
			j.skip(m.lane.ID, "it comes after "+strings.Join(missing, ", ")+", which is neither applied nor ready")
		}
		return nil
	}
	for _, m := range j.members {
		if err := visit(m); err != nil {
			return err
		}
	}
	j.members = ordered
	return nil
}

// earlierLanes goes through the lanes whose changes m was judged on top of. It returns those
// that are members, and the ids of the others whose change the checkout lacks.
func (j *Job) earlierLanes(ctx context.Context, m *member) (members []*member, missing []string, err error) {
	if len(m.lane.Spec.After) == 0 {
		return nil, nil, nil
	}
	// The lane's base records those changes, even if their lanes have been removed.
	stacked, err := m.tree.StackedChanges(ctx, m.lane.AskedBase())
	if err != nil {
		return nil, nil, err
	}
	for _, change := range stacked {
		id := change.LaneID()
		other := j.member(id)
		// A lane that is in the checkout does not wait for one that is not.
		if other != nil && other != m && (other.inCheckout || !m.inCheckout) {
			members = append(members, other)
			continue
		}
		applied, err := m.tree.Taken().IsApplied(ctx, change, j.Into)
		if err != nil {
			return nil, nil, err
		}
		// The checkout may instead have that lane as it was revised later.
		if !applied && !j.applied[id] && !slices.Contains(missing, id) {
			missing = append(missing, id)
		}
	}
	return members, missing, nil
}

func (j *Job) lacksEarlier(m *member, missing []string) error {
	all := slices.Concat(missing, idsOf(askedOf(j.members)))
	return fault.Input("lane %s comes after %s, which is neither named nor in the checkout", m.lane.ID, strings.Join(missing, ", ")).
		Hint("laneward integrate %s; or, if that lane is gone, to take this change alone: laneward apply --force %s", strings.Join(all, " "), m.lane.ID)
}
