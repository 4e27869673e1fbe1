package cli

import (
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/util/plain"
)

// labelWidth is that of the longest label in a verdict.
const labelWidth = len("ownership")

var statusStyles = map[lane.Status]style{lane.Completed: green, lane.Failed: red, lane.WaitingApproval: yellow, lane.Running: cyan}

var marks = map[wording.Mark]mark{wording.Good: good, wording.Bad: bad, wording.Caution: caution, wording.Note: note}

// summary prints a lane's state and, if it has one, its verdict. The words are those that the dashboard shows.
func (s screen) summary(r *report.Lane) {
	verdict := wording.Of(r)
	status := s.paint(statusStyles[r.Status], string(r.Status))
	s.say(r.ID, status+verdict.Headline.Detail+s.caveats(verdict.Headline.Caveats))
	s.findings(verdict.Rows)
}

// caveats returns the end of a headline, in capitals so that it stands out without colour too.
func (s screen) caveats(caveats []string) string {
	if len(caveats) == 0 {
		return ""
	}
	var loud []string
	for _, caveat := range caveats {
		loud = append(loud, strings.ToUpper(caveat))
	}
	return s.paint(yellow, wording.But(loud))
}

// findings prints the rows of a verdict, each with the output that it quotes.
func (s screen) findings(rows []wording.Row) {
	for _, row := range rows {
		s.row(marks[row.Mark], labelWidth, row.Label, row.Line())
		s.quote(row.Output)
	}
}

// finding prints one more row in line with those of a verdict.
func (s screen) finding(m mark, label, format string, args ...any) {
	s.row(m, labelWidth, label, fmt.Sprintf(format, args...))
}

func (s screen) quote(output string) {
	for line := range strings.Lines(plain.Text(output)) {
		fmt.Fprintln(s, s.paint(dim, "      │"), strings.TrimSuffix(line, "\n"))
	}
}

// failures prints the reasons of a verdict that is no lane's, such as a baseline's.
func (s screen) failures(reasons []lane.Reason) { s.findings(wording.Reasons(nil, reasons)) }

func (s screen) checks(checks []lane.Check) { s.findings(wording.Checks(checks)) }

func (s screen) blocked(all []lane.Blocked) { s.findings(wording.Blocked(lane.FewBlocked(all))) }

func describeChanges(r *report.Lane) string { return wording.Changes(r.Files, r.Added, r.Deleted) }
