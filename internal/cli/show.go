package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) show() *cli.Command {
	return &cli.Command{
		Name: "show", Category: groupResults, ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag},
		Usage: "show a lane and its verdict",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			report, err := r.Reports.Show(c.Context, c.Args().First())
			if err != nil {
				return err
			}
			return in.result(c, report, func() {
				in.out.summary(report)
				fmt.Fprintln(in.out)
				for _, fact := range [][2]string{
					{"agent", fmt.Sprintf("%.200s", cmp.Or(strings.Join(report.Command, " "), report.Agent))},
					{"ports", ports(report)},
					{"database", describeDatabase(report.Database)},
					{"attempts", strconv.Itoa(report.Attempts)},
					{"last answer", lastAnswer(report)},
					{"after", strings.Join(report.After, ", ")},
					{"owns", owns(report)},
					{"branch", fmt.Sprintf("%s, from %.12s of %s", report.Branch, report.Base, report.Checkout)},
					{"judged tree", report.Tree},
					{"worktree", report.Worktree},
					{"logs", report.LogDir},
					{"not enforced", strings.Join(report.Unenforced, ", ")},
				} {
					if fact[1] != "" {
						fmt.Fprintf(in.out, "  %s  %s\n", in.out.paint(dim, fmt.Sprintf("%-12s", fact[0])), plain.Line(fact[1]))
					}
				}
			})
		}),
	}
}

func lastAnswer(r *report.Lane) string {
	if len(r.Decisions) == 0 {
		return ""
	}
	d, outcome := r.Decisions[len(r.Decisions)-1], "rejected"
	if d.Approved {
		outcome = "approved"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s by %s: %.200s", outcome, d.By, d.Answer), ": ")
}

func describeDatabase(db *report.Database) string {
	if db == nil {
		return ""
	}
	state, way := "idle", "the Podman API"
	if db.Running {
		state = "running"
	}
	if db.StartedBy == "quadlet" {
		way = "systemd and Quadlet"
	}
	return fmt.Sprintf("%s, %s, started through %s", db.Name, state, way)
}
