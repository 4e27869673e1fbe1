package report

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// ByUrgency lists every status. Those that need the person's attention come first.
var ByUrgency = []lane.Status{lane.WaitingApproval, lane.Failed, lane.Running, lane.Pending, lane.Completed}

// Group is one column of the board. Total counts the lanes in its status, and Lanes has the first of them.
type Group struct {
	Status lane.Status `json:"status"`
	Total  int         `json:"total"`
	Lanes  []Card      `json:"lanes"`
}

// Card is the little that the board shows of a lane.
type Card struct {
	ID       string      `json:"lane_id"`
	Status   lane.Status `json:"status"`
	Checkout string      `json:"repo"`
	// Title is the first line of the brief.
	Title string `json:"title"`
	// Note is the lane's question, why it failed, its phase, or why it has not started.
	Note string `json:"note"`
	// Since is when the lane entered its present phase.
	Since      time.Time `json:"since"`
	ApprovalID string    `json:"approval_id"`
	Added      int       `json:"lines_added"`
	Deleted    int       `json:"lines_deleted"`
	// NothingChecked says that the verdict was reached with no check declared.
	NothingChecked bool `json:"nothing_checked"`
}

// Board returns a Group for each status in ByUrgency, of the lanes whose id contains
// text. limit gives the most cards for a status. It does not look for stale verdicts, so it is quick.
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
			group.Lanes = append(group.Lanes, cardOf(l, heldBy(l)))
		}
		groups = append(groups, group)
	}
	return groups, nil
}

// cardOf describes l. heldBy says why l has not started, if it is pending.
func cardOf(l *lane.Lane, heldBy string) Card {
	title, _, _ := strings.Cut(strings.TrimLeft(l.Spec.Brief, "# \t\r\n"), "\n")
	c := Card{
		ID: l.ID, Status: l.Status, Checkout: l.Checkout, Since: l.Created, ApprovalID: l.ApprovalID(),
		Title: fmt.Sprintf("%.200s", strings.TrimSpace(title)),
	}
	if len(l.Timeline) > 0 {
		phase := l.Timeline[len(l.Timeline)-1]
		c.Since = phase.Began
		if l.Status == lane.Running {
			c.Note = phase.Name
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
		c.Note = heldBy
	}
	return c
}
