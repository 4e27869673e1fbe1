package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// ByUrgency lists the states, those that need the person first.
var ByUrgency = []lane.Status{lane.WaitingApproval, lane.Failed, lane.Running, lane.Pending, lane.Completed}

// Group is the start of the lanes in one state.
type Group struct {
	Status lane.Status `json:"status"`
	Total  int         `json:"total"`
	Lanes  []Card      `json:"lanes"`
}

// Card is a lane at a glance.
type Card struct {
	ID       string      `json:"lane_id"`
	Status   lane.Status `json:"status"`
	Checkout string      `json:"repo"`
	// Title is the first line of the brief.
	Title string `json:"title"`
	// Note is the lane's question, why it failed, its phase, or what holds it.
	Note       string    `json:"note"`
	Since      time.Time `json:"since"`
	ApprovalID string    `json:"approval_id"`
	Added      int       `json:"lines_added"`
	Deleted    int       `json:"lines_deleted"`
	// NothingChecked is as in a Lane.
	NothingChecked bool `json:"nothing_checked"`
}

// Board groups the lanes whose id holds text, by urgency, with up to limit in
// each state. It reads no worktree and recovers nothing, so it is quick.
func (r *Reader) Board(ctx context.Context, text string, limit func(lane.Status) int) ([]Group, error) {
	heldBy, err := r.heldBy(ctx)
	if err != nil {
		return nil, err
	}
	var groups []Group
	for _, status := range ByUrgency {
		page, total, err := r.Store.Page(ctx, status, text, limit(status))
		if err != nil {
			return nil, err
		}
		group := Group{Status: status, Total: total, Lanes: []Card{}}
		for _, l := range page {
			group.Lanes = append(group.Lanes, card(l, heldBy))
		}
		groups = append(groups, group)
	}
	return groups, nil
}

func card(l *lane.Lane, heldBy func(*lane.Lane) string) Card {
	title, _, _ := strings.Cut(strings.TrimLeft(l.Spec.Brief, "# \t\r\n"), "\n")
	c := Card{
		ID: l.ID, Status: l.Status, Checkout: l.Checkout, Since: l.Created, ApprovalID: l.ApprovalID(),
		Title: fmt.Sprintf("%.200s", strings.TrimSpace(title)),
	}
	if n := len(l.Timeline); n > 0 {
		c.Since = l.Timeline[n-1].Began
		if l.Status == lane.Running {
			c.Note = l.Timeline[n-1].Name
		}
	}
	if v := l.Verdict; v != nil {
		c.Added, c.Deleted, c.NothingChecked = v.Added, v.Deleted, v.NothingChecked()
		c.Note = l.Question()
		if len(v.Reasons) > 0 {
			c.Note = fmt.Sprintf("%.200s", v.Reasons[0].Sentence())
		}
	}
	if l.Status == lane.Pending {
		c.Note = heldBy(l)
	}
	return c
}
