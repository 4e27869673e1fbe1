package wording

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

// completed returns the report on a lane that changed one file and passed one check.
func completed() *report.Lane {
	return &report.Lane{
		ID: "a", Status: lane.Completed, Worktree: "/lanes/a", Revisable: true, DurationMS: 1200,
		Tree: "tree", Changed: []string{"src/a"}, Files: 1, Added: 2, Checks: []lane.Check{{Name: "test", Status: lane.CheckPassed}},
	}
}

func failing(reason lane.Reason) func(*report.Lane) {
	return func(r *report.Lane) { r.Status, r.Reasons = lane.Failed, []lane.Reason{reason} }
}

func TestEachStateHasItsWords(t *testing.T) {
	for name, c := range map[string]struct {
		change          func(*report.Lane)
		badge, headline string
		// says has whole rows, and omits the labels of rows.
		says, omits []string
	}{
		"completed": {
			change: func(*report.Lane) {}, badge: "good Completed", headline: "completed after 1.2s",
			says: []string{"note take it: laneward apply a"}, omits: []string{"revise", "behind", "applied", "base"},
		},
		"applied": {
			change: func(r *report.Lane) { r.Applied, r.Behind = true, 3 }, badge: "good Applied", headline: "completed after 1.2s, and applied",
			says: []string{"good applied: your checkout has this change"}, omits: []string{"take it", "behind"},
		},
		"behind": {
			change: func(r *report.Lane) { r.Behind = 3 }, badge: "good Completed", headline: "completed after 1.2s",
			says: []string{"note behind: your checkout has 3 commits that this verdict did not see: laneward rebase a", "note take it: laneward apply a"},
		},
		"stale": {
			change: func(r *report.Lane) { r.Stale = true }, badge: "caution Completed", headline: "completed after 1.2s, but stale",
			says: []string{"caution stale: the worktree has changed since this verdict: laneward check a"}, omits: []string{"take it"},
		},
		"empty": {
			change: func(r *report.Lane) { r.Changed, r.Checks, r.NothingChecked = nil, nil, true },
			badge:  "caution Completed", headline: "completed after 1.2s, but changed nothing, and nothing was checked", omits: []string{"take it", "changes"},
		},
		"dirty": {
			change: func(r *report.Lane) { r.Dirty = true }, badge: "good Completed", headline: "completed after 1.2s",
			says: []string{"note base: it started from your uncommitted work, which is no part of its change"},
		},
		"failed": {
			change: failing(lane.Reason{Kind: lane.KindCheck, Detail: "test exited 1"}), badge: "bad Failed", headline: "failed after 1.2s",
			says: []string{"bad check: test exited 1", "note revise: tell the agent what to correct: laneward revise a TEXT"}, omits: []string{"take it", "resolve"},
		},
		"failed before its agent": {
			change: failing(lane.Reason{Kind: lane.KindSetup}), badge: "bad Failed", headline: "failed after 1.2s", omits: []string{"revise"},
		},
		"conflict": {
			change: failing(lane.Reason{Kind: lane.KindConflict, Path: "src/a", Detail: "src/a has markers"}), badge: "bad Failed", headline: "failed after 1.2s",
			says: []string{
				"bad conflict: src/a has markers", "note resolve: resolve the markers in /lanes/a, and then: laneward check a",
				"note revise: or have the agent resolve them: laneward revise a TEXT",
			},
		},
		"asks": {
			change: func(r *report.Lane) { r.Status, r.Question = lane.WaitingApproval, "May I?" },
			badge:  "caution Waiting for you", headline: "waiting for approval after 1.2s",
			says: []string{"caution question: May I?", "note answer: laneward approve a [TEXT], or: laneward reject a"}, omits: []string{"take it"},
		},
		"error": {
			change: func(r *report.Lane) {
				*r = report.Lane{Status: lane.Pending, Stopped: true, Trouble: "no image", HeldBy: "it could not be run: no image"}
			},
			badge: "bad Could not run", headline: "pending", says: []string{"bad held: it could not be run: no image"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := completed()
			c.change(r)
			v := Of(r)
			if badge := fmt.Sprint(v.Headline.Mark, " ", v.Headline.Badge); badge != c.badge || v.Headline.Text != c.headline {
				t.Errorf("headline: %+v", v.Headline)
			}
			var lines []string
			for _, row := range v.Rows {
				lines = append(lines, fmt.Sprintf("%s %s: %s", row.Mark, row.Label, row.Line()))
				if slices.Contains(c.omits, row.Label) {
					t.Errorf("it says %+v", row)
				}
			}
			for _, want := range c.says {
				if !slices.Contains(lines, want) {
					t.Errorf("%q is missing from:\n%s", want, strings.Join(lines, "\n"))
				}
			}
		})
	}
}

func TestAQuestionKeepsItsOptions(t *testing.T) {
	rows := question(&report.Lane{Status: lane.WaitingApproval, Question: "Which?\n1. red\n2. blue"})
	if rows[0].Text != "Which?" || rows[0].Output != "1. red\n2. blue" {
		t.Errorf("got %+v", rows[0])
	}
}

func TestARowListsThePathsThatItsTextLeavesOut(t *testing.T) {
	for _, n := range []int{10, 11} {
		row := leftOut(&report.Lane{Ignored: make([]string, n)})[0]
		if isCut := strings.HasSuffix(row.Text, " more"); isCut != (len(row.Paths) == n) {
			t.Errorf("of %d paths: %+v", n, row)
		}
	}
}
