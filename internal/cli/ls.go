package cli

import (
	"bufio"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) ls() *cli.Command {
	return &cli.Command{
		Name: "ls", Category: groupResults, Flags: []cli.Flag{jsonFlag},
		Usage: "list your lanes",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			list := r.Reports.Outline
			if c.Bool(jsonFlag.Name) {
				list = r.Reports.List
			}
			reports, err := list(c.Context)
			if err != nil {
				return err
			}
			return in.result(c, reports, func() {
				if len(reports) == 0 {
					in.step("", "no lanes yet: laneward run ID --own PATH -- COMMAND")
					return
				}
				out := bufio.NewWriter(in.out) // tabwriter makes a write for each cell
				defer out.Flush()
				table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
				header := "LANE\tSTATUS\tREPOSITORY\tCHANGES\tOWNS"
				if slices.ContainsFunc(reports, func(r *report.Lane) bool { return len(r.Published) > 0 }) {
					header += "\tPORTS"
				}
				fmt.Fprintln(table, header)
				for _, l := range reports {
					fmt.Fprintln(table, strings.TrimSpace(strings.Join(tableCells(l), "\t")))
				}
				table.Flush()
			})
		}),
	}
}

// tableCells returns a lane's row in the table that ls prints.
func tableCells(r *report.Lane) []string {
	status, changed := string(r.Status), "-"
	switch {
	case r.Stale:
		status += " (stale)"
	case r.Stopped:
		status += " (stopped)"
	case r.Status == lane.Completed && r.NothingChecked:
		status += " (unchecked)"
	}
	if len(r.Changed) > 0 {
		changed = describeChanges(r)
	} else if r.Tree != "" {
		changed = "none"
	}
	return []string{r.ID, status, plain.Line(filepath.Base(r.Checkout)), changed, plain.Line(describeOwned(r)), describePorts(r)}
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
