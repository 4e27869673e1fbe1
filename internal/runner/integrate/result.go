package integrate

import (
	"slices"
	"strconv"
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
		Withheld: []report.Withheld{}, Flaky: []report.Flaky{},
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
	var culprits, doubted []*member
	for _, clash := range found.Clashes {
		m, with, why := j.members[clash.Lane], j.membersAt(clash.With), t.failureOf(clash.Failed)
		culprits = append(culprits, m)
		if clash.Doubt != search.NoDoubt {
			doubted = append(doubted, m)
		}
		if why.conflict != nil {
			j.addClash(conflictClash(&conflict{m, why.conflict.paths}, with))
		} else {
			j.addClash(failedClash(m, with, clash, why.reasons))
		}
	}
	for _, m := range j.membersAt(found.Held) {
		blockers := common(culprits, m.needs)
		clash := heldClash(m, blockers)
		if len(common(blockers, doubted)) == len(blockers) {
			clash.Confirmed, clash.Fix = false, "find out first whether "+strings.Join(clash.With, " or ")+" is at fault"
		}
		j.addClash(clash)
	}
}

func (j *Job) addClash(clash report.Clash) {
	clash.Conflicts, clash.Reasons = nonnil.List(clash.Conflicts), nonnil.List(clash.Reasons)
	clash.Withheld, clash.ToTellWhich = nonnil.List(clash.Withheld), nonnil.List(clash.ToTellWhich)
	clash.FailedRuns = nonnil.List(clash.FailedRuns)
	j.Result.Clashes = append(j.Result.Clashes, clash)
}

func failedClash(m *member, with []*member, found search.Clash, reasons []lane.Reason) report.Clash {
	clash := report.Clash{
		ID: m.lane.ID, With: idsOf(with), Exact: found.Exact, Confirmed: found.Doubt == search.NoDoubt, FailedRuns: found.FailedRuns,
		Reasons: reasons, Dirty: m.lane.Dirty, Fix: fixFor(m, with),
	}
	clash.Detail = detailOf(found, with)
	if found.Doubt == search.PassedItself {
		clash.Fix = "laneward check " + m.lane.ID + " judges it again; if that passes, integrate again"
	} else if !clash.Confirmed {
		clash.Fix = "integrate the same lanes again, which repeats no run that passed; if that confirms it, " + clash.Fix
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

// detailOf says how a lane fails. Where that is in doubt, it says only what was seen.
func detailOf(found search.Clash, with []*member) string {
	partner := plain.Some(idsOf(with))
	if len(with) > 1 {
		partner = "one of " + partner
	}
	how := "together with " + partner
	if len(with) == 0 {
		how = "on HEAD"
	} else if found.MayFailAlone {
		how = "on HEAD, or " + how
	}
	seen := nameRuns(found.FailedRuns) + " failed with it"
	switch found.Doubt {
	case search.NotRepeated:
		return "may not be at fault: " + seen + " and the checks passed without it, but no run was left to confirm that"
	case search.FailedDifferently:
		return "may not be at fault: " + seen + " and the checks passed without it, but it was not the same check that failed"
	case search.PassedItself:
		return "may not be at fault: " + seen + ", but its own checks passed on the very tree that failed here"
	case search.PartnerNotRepeated:
		return "may fail " + how + ": " + seen + ", but only one of them points to that"
	}
	return "fails " + how
}

// nameRuns returns "run 1" or "runs 1, 4".
func nameRuns(runs []int) string {
	var numbers []string
	for _, run := range runs {
		numbers = append(numbers, strconv.Itoa(run))
	}
	if len(runs) == 1 {
		return "run " + numbers[0]
	}
	return "runs " + strings.Join(numbers, ", ")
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
	clash := report.Clash{ID: c.lane.lane.ID, With: idsOf(with), Exact: true, Confirmed: true, Conflicts: c.paths, Dirty: c.lane.lane.Dirty, Fix: fixFor(c.lane, with)}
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
		ID: m.lane.ID, With: idsOf(blockers), Exact: true, Confirmed: true, Held: true,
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
