package report

import (
	"context"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
)

// A Need is what a lane asks of the person. It is the lane's status, unless one of the constants below fits.
type Need string

const (
	// NeedTroubled is a pending lane that an error or a conflict keeps from running.
	NeedTroubled Need = "troubled"
	// NeedApplied is a completed lane whose change is in its checkout.
	NeedApplied Need = "applied"
	// NeedDismissed is a lane that the person wants no reminder of.
	NeedDismissed Need = "dismissed"
	// NeedOlder is a completed lane that is not among the latest maxReviewed, applied or not.
	NeedOlder Need = "older"
)

// Needs lists every Need, the most urgent first.
var Needs = []Need{
	Need(lane.WaitingApproval), NeedTroubled, Need(lane.Failed), Need(lane.Running), Need(lane.Pending), Need(lane.Completed),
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
	byNeed, err := r.rosterByNeed(ctx, filter)
	if err != nil {
		return nil, err
	}
	var pages [][]string
	for _, need := range Needs {
		pages = append(pages, firstIDs(byNeed[need], filter, limit(need)))
	}
	cards, err := r.cards(ctx, pages, heldBy)
	if err != nil {
		return nil, err
	}
	var sections []Section
	for i, need := range Needs {
		sections = append(sections, Section{Need: need, Total: len(byNeed[need]), Lanes: cards[i]})
	}
	return sections, nil
}

func (r *Reader) rosterByNeed(ctx context.Context, filter string) (map[Need][]store.Entry, error) {
	roster, err := r.Store.Roster(ctx, filter)
	if err != nil {
		return nil, err
	}
	var latest []string
	for _, e := range roster {
		if e.Status == lane.Completed && !e.Dismissed && len(latest) < maxReviewed {
			latest = append(latest, e.ID)
		}
	}
	lanes, err := r.Store.SomeOutlines(ctx, latest)
	if err != nil {
		return nil, err
	}
	standings := r.Standings(ctx, lanes)
	applied := make(map[string]bool, len(latest))
	for _, id := range latest {
		applied[id] = standings[id].Applied
	}

	byNeed := map[Need][]store.Entry{}
	for _, e := range roster {
		need := needOf(e, applied)
		byNeed[need] = append(byNeed[need], e)
	}
	sortAsQueued(byNeed[Need(lane.Pending)])
	return byNeed, nil
}

// needOf places a lane. applied has an answer for each of the latest completed lanes.
func needOf(e store.Entry, applied map[string]bool) Need {
	isApplied, isLatest := applied[e.ID]
	switch {
	case e.Dismissed:
		return NeedDismissed
	case e.Status == lane.Pending && e.Troubled:
		return NeedTroubled
	case isApplied:
		return NeedApplied
	case e.Status == lane.Completed && !isLatest:
		return NeedOlder
	}
	return Need(e.Status)
}
