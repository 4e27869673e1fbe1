package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/cli/columns"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

// slowList is how long a list may take before the person is told why.
const slowList = 2 * time.Second

func (in *invocation) ls() *cli.Command {
	return &cli.Command{
		Name: "ls", Category: groupResults,
		Flags: []cli.Flag{
			boolFlag("here", "list only the lanes of this repository"),
			listFlag("status", "list only the lanes with this `STATUS`: "+report.StateNames),
			jsonFlag,
		},
		Usage: "list your lanes",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			filter, err := listFilter(c, r)
			if err != nil {
				return err
			}
			list := r.Reports.Outline
			if c.Bool(jsonFlag.Name) {
				list = r.Reports.Select
			}
			slow := time.AfterFunc(slowList, func() { in.step("", "comparing the lanes with your checkout") })
			reports, err := list(c.Context, filter)
			slow.Stop()
			if err != nil {
				return err
			}
			return in.result(c, reports, func() {
				if len(reports) == 0 {
					in.step("", describeEmptyList(filter))
					return
				}
				printTable(in.out, reports, time.Now(), terminalWidth(os.Stdout))
			})
		}),
	}
}

func listFilter(c *cli.Context, r *runner.Runner) (filter report.Filter, err error) {
	if filter.States, err = report.ParseStates(c.StringSlice("status")); err != nil || !c.Bool("here") {
		return filter, err
	}
	repo, err := files.FindCheckout(c.Context, r.Dirs, ".")
	if err != nil {
		return filter, err
	}
	filter.Repository = repo.CommonDir
	return filter, nil
}

func describeEmptyList(filter report.Filter) string {
	switch {
	case len(filter.States) > 0 && filter.Repository != "":
		return "no lane of this repository has that status"
	case len(filter.States) > 0:
		return "no lane has that status"
	case filter.Repository != "":
		return "this repository has no lanes"
	}
	return "no lanes yet: laneward run ID --own PATH -- COMMAND"
}

// printTable lists lanes. It narrows the table towards width, unless that is 0.
func printTable(w io.Writer, reports []*report.Lane, now time.Time, width int) {
	t := columns.Table{
		Rows:         [][]string{{"LANE", "STATUS", "AGE", "BEHIND", "REPOSITORY", "CHANGES", "TOKENS", "OWNS", "PORTS"}},
		RightAligned: []string{"TOKENS"},
	}
	for _, l := range reports {
		t.Rows = append(t.Rows, tableCells(l, now))
	}
	t.DropIfBlank("TOKENS", "PORTS")
	if width > 0 {
		t.Fit(width, "OWNS", "BEHIND", "REPOSITORY", "AGE", "CHANGES")
	}
	fmt.Fprintln(w, strings.Join(t.Lines(), "\n"))
}

// tableCells returns a lane's row in the table that ls prints.
func tableCells(r *report.Lane, now time.Time) []string {
	behind, changed, tokens := "-", "-", "-"
	if !r.Applied { // an applied lane has no need to catch up
		behind = strconv.Itoa(r.Behind)
	}
	if len(r.Changed) > 0 {
		changed = describeChanges(r)
	} else if r.Tree != "" {
		changed = "none"
	}
	if r.Usage != nil && r.Usage.Counts != nil {
		tokens = plain.Tokens(r.Usage.Spent())
	}
	return []string{
		r.ID, describeStatus(r, now), formatAge(now.Sub(r.Created)), behind,
		plain.Line(filepath.Base(r.Checkout)), changed, tokens, plain.Line(describeOwned(r)), describePorts(r),
	}
}

// describeStatus gives a lane's status with what qualifies it, as in "running (remote, held up)".
func describeStatus(r *report.Lane, now time.Time) string {
	var notes []string
	if r.Remote {
		notes = append(notes, "remote")
	}
	if note := statusNote(r, now); note != "" {
		notes = append(notes, note)
	}
	if len(notes) == 0 {
		return string(r.Status)
	}
	return fmt.Sprintf("%s (%s)", r.Status, strings.Join(notes, ", "))
}

// statusNote returns the most important thing that a lane's status leaves unsaid, or "".
func statusNote(r *report.Lane, now time.Time) string {
	switch {
	case r.Job != nil:
		return wording.JobState(r.Job)
	case r.Applied:
		return "applied"
	case r.Stale:
		return "stale"
	case r.Stopped:
		return "stopped"
	case r.AsksForBudget:
		return "budget"
	case r.WaitsUntil != nil:
		return wording.Cause(r.WaitCause) + " until " + formatUntil(*r.WaitsUntil, now)
	case r.Status == lane.Completed && r.NothingChecked:
		return "unchecked"
	}
	return ""
}

// formatUntil gives the time of day in the zone of now, with the date if it is far enough off to need one.
func formatUntil(until, now time.Time) string {
	layout := "15:04"
	if until.Sub(now) >= 12*time.Hour {
		layout = "Jan 2 15:04"
	}
	return until.In(now.Location()).Format(layout)
}

// formatAge returns a short age, such as 40s, 5m, 30h or 12d.
func formatAge(age time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case age < time.Minute:
		return fmt.Sprintf("%ds", max(age, 0)/time.Second)
	case age < time.Hour:
		return fmt.Sprintf("%dm", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%dh", age/time.Hour)
	}
	return fmt.Sprintf("%dd", age/day)
}

func describePorts(r *report.Lane) string {
	var all []string
	for _, p := range r.Published {
		all = append(all, fmt.Sprintf("%d at %s", p.Port, p.URL))
	}
	return strings.Join(all, ", ")
}

func describeOwned(r *report.Lane) string {
	switch {
	case r.ReadOnly:
		return "nothing (read-only)"
	case len(r.Owned) == 0:
		return "nothing"
	}
	return strings.Join(r.Owned, ", ")
}
