package report

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
)

// A Need is what a lane asks of the person. It is the lane's status, unless one of the constants below fits.
type Need string

const (
	// NeedTroubled is a pending lane that an error or a conflict keeps from running.
	NeedTroubled Need = "troubled"
	// NeedQuota is a pending lane that waits for a quota that is used up.
	NeedQuota Need = "quota"
	// NeedApplied is a completed lane whose change is in its checkout.
	NeedApplied Need = "applied"
	// NeedDismissed is a lane that the person wants no reminder of.
	NeedDismissed Need = "dismissed"
	// NeedOlder is a completed lane that is not among the latest maxReviewed, applied or not.
	NeedOlder Need = "older"

	// needReview is any other completed lane.
	needReview = Need(lane.Completed)
)

// Needs lists every Need, the most urgent first.
var Needs = []Need{
	Need(lane.WaitingApproval), NeedTroubled, NeedQuota, Need(lane.Failed), Need(lane.Running), Need(lane.Pending), needReview,
	NeedApplied, NeedDismissed, NeedOlder,
}

// maxReviewed bounds the completed lanes that are compared with their checkouts to find their section.
const maxReviewed = 300

// Section is a part of the dashboard's list. Total counts its lanes, and Lanes has the first of them.
type Section struct {
	Need  Need   `json:"name"`
	Total int    `json:"total"`
	Lanes []Card `json:"lanes"`
}

// Sections is Board with a Section for each of Needs.
func (r *Reader) Sections(ctx context.Context, filter string, limit func(Need) int) ([]Section, error) {
	heldBy, err := r.heldBy(ctx)
	if err != nil {
		return nil, err
	}
	roster, err := r.Store.Roster(ctx, filter)
	if err != nil {
		return nil, err
	}
	byNeed := groupByNeed(roster)

	// Each checkout is read once, for the lanes that will be shown and those that may be applied.
	var ids []string
	for _, need := range Needs {
		count := limit(need)
		if need == needReview {
			count = maxReviewed
		}
		ids = append(ids, firstIDs(byNeed[need], filter, count)...)
	}
	outlines, err := r.Store.SomeOutlines(ctx, ids)
	if err != nil {
		return nil, err
	}
	standings := r.Standings(ctx, outlines)
	byNeed[NeedApplied], byNeed[needReview] = splitApplied(byNeed[needReview], standings)

	var pages [][]string
	for _, need := range Needs {
		pages = append(pages, firstIDs(byNeed[need], filter, limit(need)))
	}
	lanes, err := r.Store.Some(ctx, slices.Concat(pages...))
	if err != nil {
		return nil, err
	}
	cards := r.cardsOf(pages, lanes, standings, heldBy)
	var sections []Section
	for i, need := range Needs {
		sections = append(sections, Section{Need: need, Total: len(byNeed[need]), Lanes: cards[i]})
	}
	return sections, nil
}

// groupByNeed places lanes by their records alone, so those that are applied are still under needReview.
func groupByNeed(roster []store.Entry) map[Need][]store.Entry {
	byNeed := map[Need][]store.Entry{}
	for _, e := range roster {
		need := needOf(e)
		if need == needReview && len(byNeed[needReview]) == maxReviewed {
			need = NeedOlder
		}
		byNeed[need] = append(byNeed[need], e)
	}
	sortAsQueued(byNeed[Need(lane.Pending)])
	return byNeed
}

func needOf(e store.Entry) Need {
	switch {
	case e.Dismissed:
		return NeedDismissed
	case e.Status == lane.Pending && e.Troubled:
		return NeedTroubled
	case e.Status == lane.Pending && e.OutOfQuota:
		return NeedQuota
	}
	return Need(e.Status)
}

func splitApplied(entries []store.Entry, standings map[string]Standing) (applied, others []store.Entry) {
	for _, e := range entries {
		if standings[e.ID].Applied {
			applied = append(applied, e)
		} else {
			others = append(others, e)
		}
	}
	return applied, others
}
