package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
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
	// ChangedFiles counts the files of the judged change.
	ChangedFiles int `json:"changed_files"`
	// Trouble is the error that keeps a pending lane from running.
	Trouble string `json:"trouble"`
	// Tokens is the input plus the output that the gate has counted.
	Tokens int64 `json:"tokens,omitempty"`

	// These are as in Lane.

	Tree      string `json:"judged_tree"`
	Stopped   bool   `json:"stopped"`
	Dismissed bool   `json:"dismissed"`
	Applied   bool   `json:"applied"`
	Behind    int    `json:"behind"`

	Remote bool `json:"remote"`
	Job    *Job `json:"job"`

	Budget        *Budget `json:"budget"`
	AsksForBudget bool    `json:"asks_for_budget"`
	Waiting
}

// Board returns a Group for each status in ByUrgency, of the lanes that match filter, which
// Store.Roster explains. limit gives the most cards for a status. It reads no worktree, so it is quick.
func (r *Reader) Board(ctx context.Context, filter string, limit func(lane.Status) int) ([]Group, error) {
	heldBy, err := r.heldBy(ctx)
	if err != nil {
		return nil, err
	}
	roster, err := r.Store.Roster(ctx, filter)
	if err != nil {
		return nil, err
	}
	byStatus := map[lane.Status][]store.Entry{}
	for _, e := range roster {
		byStatus[e.Status] = append(byStatus[e.Status], e)
	}
	sortAsQueued(byStatus[lane.Pending])
	var pages [][]string
	for _, status := range ByUrgency {
		pages = append(pages, firstIDs(byStatus[status], filter, limit(status)))
	}
	lanes, err := r.Store.Some(ctx, slices.Concat(pages...))
	if err != nil {
		return nil, err
	}
	cards := r.cardsOf(pages, lanes, r.Standings(ctx, lanes), heldBy)
	var groups []Group
	for i, status := range ByUrgency {
		groups = append(groups, Group{Status: status, Total: len(byStatus[status]), Lanes: cards[i]})
	}
	return groups, nil
}

// sortAsQueued puts the oldest lane first, which is the order in which pending lanes start.
func sortAsQueued(entries []store.Entry) {
	slices.SortFunc(entries, func(a, b store.Entry) int { return cmp.Compare(a.Seq, b.Seq) })
}

// firstIDs returns the ids of up to limit entries. A lane whose id is the filter comes first, so that it is never cut off.
func firstIDs(entries []store.Entry, filter string, limit int) []string {
	exact := strings.TrimSpace(filter)
	var ids []string
	for _, e := range entries {
		if strings.EqualFold(e.ID, exact) {
			ids = slices.Insert(ids, 0, e.ID)
		} else if len(ids) < limit {
			ids = append(ids, e.ID)
		}
	}
	return ids[:min(len(ids), limit)]
}

// cardsOf returns a list of cards for each list of ids. It leaves out an id that is not among lanes.
func (r *Reader) cardsOf(pages [][]string, lanes []*lane.Lane, standings map[string]Standing, heldBy func(*lane.Lane) string) [][]Card {
	byID := make(map[string]Card, len(lanes))
	for _, l := range lanes {
		card := cardOf(l, heldBy(l))
		card.Applied, card.Behind = standings[l.ID].Applied, standings[l.ID].Behind
		card.Remote, card.Job = l.Spec.IsRemote(), r.jobOf(l)
		byID[l.ID] = card
	}
	cards := make([][]Card, len(pages))
	for i, ids := range pages {
		cards[i] = []Card{}
		for _, id := range ids {
			if card, exists := byID[id]; exists {
				cards[i] = append(cards[i], card)
			}
		}
	}
	return cards
}

// cardOf describes l. heldBy says why l has not started, if it is pending.
func cardOf(l *lane.Lane, heldBy string) Card {
	title, _, _ := strings.Cut(strings.TrimLeft(l.Spec.Brief, "# \t\r\n"), "\n")
	c := Card{
		ID: l.ID, Status: l.Status, Checkout: l.Checkout, Since: l.Created, ApprovalID: l.ApprovalID(),
		Title: fmt.Sprintf("%.200s", strings.TrimSpace(title)), Stopped: l.Paused, Dismissed: l.Dismissed,
		Tokens: l.Usage.Tokens().Spent(), Budget: BudgetOf(l), AsksForBudget: l.AsksForBudget(), Waiting: waitingOf(l),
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
		c.Tree, c.ChangedFiles = v.Tree, len(v.Changed)
		c.Note = l.Question()
		if l.Status == lane.Failed {
			c.Note = fmt.Sprintf("%.200s", v.Reasons[0].Sentence())
		}
	}
	if l.Status == lane.Pending {
		c.Note, c.Trouble = heldBy, l.Trouble
	}
	return c
}
