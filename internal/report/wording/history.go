package wording

import (
	"fmt"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// Entry is one step in a lane's history.
type Entry struct {
	// Kind is "verdict", "revision" or "answer".
	Kind string `json:"kind"`
	// Attempt is the number of the attempt that was judged, or that the person's message followed.
	Attempt int    `json:"attempt"`
	Mark    Mark   `json:"mark"`
	Title   string `json:"title"`
	// Outcome is "passed", "failed", "asked" or "over_budget" for a verdict. For a revision it is "unread" until an attempt has been given it.
	Outcome string `json:"outcome,omitempty"`
	// Resumed says that the agent went on in the session of an earlier run.
	Resumed bool `json:"resumed,omitempty"`
	// Text is what the person wrote, or the agent's last message.
	Text string    `json:"text"`
	By   string    `json:"by,omitempty"`
	At   time.Time `json:"at,omitzero"`
	Rows []Row     `json:"rows"`
}

// History words the steps of a lane's history.
func History(steps []report.Step) []Entry {
	entries := []Entry{}
	for _, step := range steps {
		switch {
		case step.Attempt != nil:
			entries = append(entries, verdictsOn(step.Attempt)...)
		case step.Revision != nil:
			entries = append(entries, revision(step))
		case step.Decision != nil:
			entries = append(entries, answer(step))
		}
	}
	return entries
}

func verdictsOn(attempt *lane.Attempt) (entries []Entry) {
	for i, v := range attempt.Verdicts {
		e := Entry{Kind: "verdict", Attempt: attempt.Number, Title: fmt.Sprintf("Attempt %d", attempt.Number)}
		switch {
		case i == 0:
			e.Text, e.Resumed = attempt.Result.Summary, attempt.Result.Resumed
		case v.Base != attempt.Verdicts[i-1].Base:
			e.Title += fmt.Sprintf(", rebased onto %.10s", v.Base)
		default:
			e.Title += ", judged again"
		}
		e.Mark, e.Outcome = outcomeOf(attempt.Result, v)
		// The lane may own more by now, so the rows do not list its paths.
		e.Rows = Reasons([]string{"the paths that the lane owned"}, v.Reasons)
		switch {
		case attempt.Result.OverBudget:
			e.Rows = append(e.Rows, budgetSpent()...)
		case i == 0:
			e.Rows = slices.Concat(e.Rows, Checks(v.Checks), question(&report.Lane{Question: attempt.Result.Question}))
		default:
			e.Rows = append(e.Rows, Checks(v.Checks)...)
		}
		if v.Tree != "" {
			e.Rows = append(e.Rows, row(Note, "changes", "%s", Changes(v.FileCount(), v.Added, v.Deleted)))
		}
		e.Rows = nonnil.List(e.Rows)
		entries = append(entries, e)
	}
	return entries
}

func outcomeOf(result lane.AgentResult, v lane.Verdict) (Mark, string) {
	switch {
	case result.NeedsTokens(&v):
		return Caution, "over_budget"
	case len(v.Reasons) > 0:
		return Bad, "failed"
	case result.Question != "" || v.Tests.Needed:
		return Caution, "asked"
	case v.NothingChecked():
		return Caution, "passed"
	}
	return Good, "passed"
}

func revision(step report.Step) Entry {
	r := step.Revision
	e := Entry{Kind: "revision", Attempt: step.After, Mark: Note, Title: "Revision", Text: r.Text, By: r.By, At: r.At, Rows: []Row{}}
	if step.Unread {
		e.Outcome = "unread"
	}
	return e
}

func answer(step report.Step) Entry {
	d := step.Decision
	e := Entry{Kind: "answer", Attempt: step.After, Mark: Bad, Title: "Rejected", Text: d.Answer, By: d.By, At: d.At, Rows: []Row{}}
	switch {
	case d.Approved && d.Budget:
		e.Mark, e.Title = Good, "Budget renewed"
	case d.Approved:
		e.Mark, e.Title = Good, "Approved"
	case d.Budget:
		e.Title = "Budget not renewed"
	}
	if d.TestEdits != "" { // the agent's own question is shown with its attempt
		e.Rows = question(&report.Lane{Question: d.Question})
	}
	return e
}
