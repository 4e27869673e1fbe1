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
			l, err := r.Reports.Show(c.Context, c.Args().First())
			if err != nil {
				return err
			}
			return in.result(c, l, func() {
				in.out.summary(l)
				fmt.Fprintln(in.out)
				for _, fact := range [][2]string{
					{"agent", fmt.Sprintf("%.200s", cmp.Or(strings.Join(l.Command, " "), l.Agent))},
					{"ports", describePorts(l)},
					{"database", describeDatabase(l.Database)},
					{"services", describeServices(l.Services)},
					{"attempts", strconv.Itoa(l.Attempts)},
					{"last answer", lastAnswer(l)},
					{"after", strings.Join(l.After, ", ")},
					{"owns", describeOwned(l)},
					{"branch", fmt.Sprintf("%s, from %.12s of %s", l.Branch, l.Base, l.Checkout)},
					{"judged tree", l.Tree},
					{"worktree", l.Worktree},
					{"logs", l.LogDir},
					{"not enforced", strings.Join(l.Unenforced, ", ")},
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
	d := r.Decisions[len(r.Decisions)-1]
	outcome := "rejected"
	if d.Approved {
		outcome = "approved"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s by %s: %.200s", outcome, d.By, d.Answer), ": ")
}

func describeDatabase(db *report.Database) string {
	if db == nil {
		return ""
	}
	return describeServer(db.Name, db.Running, db.StartedBy)
}

func describeServices(services []report.Service) string {
	var described []string
	for _, s := range services {
		described = append(described, describeServer(s.Name, s.Running, s.StartedBy))
	}
	return strings.Join(described, "; ")
}

func describeServer(name string, running bool, startedBy string) string {
	state, way := "idle", "the Podman API"
	if running {
		state = "running"
	}
	if startedBy == "quadlet" {
		way = "systemd and Quadlet"
	}
	return fmt.Sprintf("%s, %s, started through %s", name, state, way)
}
