package integrate

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/integrate/search"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
)

// newResult returns a result that has failed until it is shown to pass. Its lists are empty, not null, in JSON.
func newResult(head, checkout string) *report.Integration {
	return &report.Integration{
		Status: lane.CheckFailed, Base: head, Checkout: checkout,
		Lanes: []string{}, InCheckout: []string{}, Skipped: []report.Skipped{}, Passing: []string{}, Clashes: []report.Clash{},
		Reasons: []lane.Reason{}, Checks: []lane.Check{}, Blocked: []lane.Blocked{}, Differences: []string{},
		Withheld: []report.Withheld{},
	}
}

// describe puts what the search has found into the result.
func (j *Job) describe(found search.Result, t *trials) {
	if found.BaseFails {
		j.Result.BaseFails = true
		j.Result.Reasons = nonnil.List(t.failureOf(nil).reasons)
		return
	}
	j.Result.Passing = idsOf(askedOf(j.membersAt(found.Passing)))
	var culprits []*member
	for _, clash := range found.Clashes {
		m, with, why := j.members[clash.Lane], j.membersAt(clash.With), t.failureOf(clash.Failed)
		culprits = append(culprits, m)
		if why.conflict != nil {
			j.addClash(conflictClash(&conflict{m, why.conflict.paths}, with))
		} else {
			j.addClash(failedClash(m, with, clash, why.reasons))
		}
	}
	for _, m := range j.membersAt(found.Held) {
		j.addClash(heldClash(m, common(culprits, m.needs)))
	}
}

func (j *Job) addClash(clash report.Clash) {
	clash.Conflicts, clash.Reasons = nonnil.List(clash.Conflicts), nonnil.List(clash.Reasons)
	clash.Withheld, clash.ToTellWhich = nonnil.List(clash.Withheld), nonnil.List(clash.ToTellWhich)
	j.Result.Clashes = append(j.Result.Clashes, clash)
}

func failedClash(m *member, with []*member, found search.Clash, reasons []lane.Reason) report.Clash {
	clash := report.Clash{ID: m.lane.ID, With: idsOf(with), Exact: found.Exact, Reasons: reasons, Dirty: m.lane.Dirty, Fix: fixFor(m, with)}
	partner := plain.Some(clash.With)
	if len(with) > 1 {
		partner = "one of " + partner
	}
	switch {
	case len(with) == 0:
		clash.Detail = "fails on HEAD"
	case found.MayFailAlone:
		clash.Detail = "fails on HEAD, or together with " + partner
	default:
		clash.Detail = "fails together with " + partner
	}
	if len(m.withheld) > 0 {
		clash.Withheld = m.withheld
		clash.Fix = "if it needs its " + plain.Some(m.withheld) + ", give that to integrate; otherwise " + clash.Fix
	}
	if !found.Exact {
		clash.ToTellWhich = idsWithNeeds(append(with, m))
		clash.Fix += "; to tell which: laneward integrate " + strings.Join(clash.ToTellWhich, " ")
	}
	return clash
}

// idsWithNeeds returns the ids of the members and of all that they need, each once.
func idsWithNeeds(members []*member) (ids []string) {
	for _, m := range members {
		for _, id := range append(idsOf(m.needs), m.lane.ID) {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func conflictClash(c *conflict, with []*member) report.Clash {
	clash := report.Clash{ID: c.lane.lane.ID, With: idsOf(with), Exact: true, Conflicts: c.paths, Dirty: c.lane.lane.Dirty, Fix: fixFor(c.lane, with)}
	rivals := "HEAD"
	if len(with) > 0 {
		rivals = plain.Some(clash.With)
	}
	clash.Detail = "conflicts with " + rivals + " in " + plain.Some(c.paths)
	for _, name := range c.paths {
		clash.Reasons = append(clash.Reasons, lane.Reason{Kind: lane.KindConflict, Path: name, Detail: name + " conflicts with " + rivals})
	}
	return clash
}

func heldClash(m *member, blockers []*member) report.Clash {
	names := strings.Join(idsOf(blockers), ", ")
	return report.Clash{
		ID: m.lane.ID, With: idsOf(blockers), Exact: true, Held: true,
		Detail: "was left out, since it comes after " + names, Fix: "mend " + names + " first",
	}
}

// fixFor gives the next step for a lane that clashes with others, or with HEAD if there are none.
func fixFor(m *member, with []*member) string {
	id := m.lane.ID
	mend := "laneward rebase " + id + ", then laneward revise " + id + " TEXT"
	switch {
	case m.inCheckout:
		return "it is in your checkout, uncommitted: mend it there and commit, or take it out with git"
	case len(with) > 0:
		return "apply and commit the lanes that pass, then " + mend
	case m.lane.Dirty:
		return "it started from uncommitted work; if HEAD lacks that, commit it first; otherwise " + mend
	}
	return mend
}
