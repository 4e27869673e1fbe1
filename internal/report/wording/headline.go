package wording

import (
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

// Headline is the first line of a verdict, as in "completed after 3.1s, but changed nothing".
type Headline struct {
	Mark Mark `json:"mark"`
	// Badge is the lane's state in a word or two, such as "Applied" or "Stopped".
	Badge string `json:"badge"`
	// Detail is what follows the lane's status, up to Caveats.
	Detail string `json:"detail"`
	// Caveats say how the word "completed" would claim more than the verdict shows.
	Caveats []string `json:"caveats"`
	// Text is the whole line, with the status in words, as in "waiting for approval".
	Text string `json:"text"`
}

// But joins caveats to follow a headline, as in ", but stale, and changed nothing".
func But(caveats []string) string {
	if len(caveats) == 0 {
		return ""
	}
	return ", but " + strings.Join(caveats, ", and ")
}

func headlineOf(r *report.Lane) Headline {
	h := Headline{Caveats: caveatsOf(r)}
	h.Mark, h.Badge = badgeOf(r)
	if len(h.Caveats) > 0 {
		h.Mark = Caution
	}
	if hasVerdict(r) {
		h.Detail = " after " + Duration(r.DurationMS)
	}
	if r.AsksForBudget {
		h.Detail += ", at its budget"
	}
	if waits(r) {
		h.Detail = ", and waits for the API"
	}
	if r.Job != nil {
		h.Detail = " on the cluster"
	}
	if r.Status != lane.Completed && changedNothing(r) {
		h.Detail += ", and changed nothing"
	}
	if r.Applied {
		h.Detail += ", and applied"
	}
	h.Text = strings.Replace(string(r.Status), "_", " for ", 1) + h.Detail + But(h.Caveats)
	return h
}

func badgeOf(r *report.Lane) (Mark, string) {
	switch {
	case r.Status == lane.Completed && r.Applied:
		return Good, "Applied"
	case r.Status == lane.Completed:
		return Good, "Completed"
	case r.Status == lane.Failed:
		return Bad, "Failed"
	case r.AsksForBudget:
		return Caution, "At its budget"
	case r.Status == lane.WaitingApproval:
		return Caution, "Waiting for you"
	case r.Job != nil && r.Job.Stopping:
		return Note, "Stopping"
	case r.Job != nil && r.Job.HeldBy != "":
		return Caution, "Held up"
	case r.Status == lane.Running:
		return Note, "Running"
	case r.Trouble != "":
		return Bad, "Could not run"
	case r.Stopped:
		return Note, "Stopped"
	case waits(r) && r.WaitCause == lane.CauseQuota:
		return waitMark(r), "Out of quota"
	case waits(r):
		return waitMark(r), "Waiting for the API"
	}
	return Note, "Queued"
}

func caveatsOf(r *report.Lane) []string {
	caveats := []string{}
	if r.Status != lane.Completed {
		return caveats
	}
	if r.Stale {
		caveats = append(caveats, "stale")
	}
	if changedNothing(r) {
		caveats = append(caveats, "changed nothing")
	}
	if r.NothingChecked {
		caveats = append(caveats, "nothing was checked")
	}
	return caveats
}

func hasVerdict(r *report.Lane) bool { return r.Status != lane.Pending && r.Status != lane.Running }

// changedNothing reports whether a lane that was meant to change something was judged with no change.
func changedNothing(r *report.Lane) bool { return len(r.Changed) == 0 && r.Tree != "" && !r.ReadOnly }
