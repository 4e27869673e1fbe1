package cli

import (
	"cmp"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) net() *cli.Command {
	return &cli.Command{
		Name: "net", Category: groupNetwork,
		Usage: "see what lanes may reach, and what they tried",
		Subcommands: []*cli.Command{{
			Name: "check", ArgsUsage: "URL", Action: in.withRunner(in.netCheck),
			Flags: []cli.Flag{&cli.StringFlag{Name: "lane", Usage: "ask for the lane `ID`, not for a new lane of this repository"}, jsonFlag},
			Usage: "say which entry decides a URL; exits 1 if it is blocked",
		}, {
			Name: "log", ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag}, Action: in.withRunner(in.netLog),
			Usage: "list the hosts that a lane asked for, with verdicts and bytes",
		}, {
			Name: "history", Action: in.withRunner(in.netHistory),
			Flags: []cli.Flag{&cli.StringFlag{Name: "lane", Usage: "list only what has changed for the lane `ID`"}, jsonFlag},
			Usage: "list every allow and revoke, and who made it",
		}},
	}
}

func (in *invocation) netCheck(c *cli.Context, r *runner.Runner) error {
	id := c.String("lane")
	if c.IsSet("lane") && id == "" {
		return misuse("net check", "--lane needs a value")
	}
	policy, err := r.Allowlists.Current(c.Context, id, ".")
	if err != nil {
		return err
	}
	d, err := netgate.Check(c.Context, netgate.Options{Lane: id, Policy: policy, HubPort: r.Store.HubPort}, "GET", c.Args().First())
	if err != nil {
		return err
	}
	err = in.result(c, d, func() {
		target := rule.Target{Host: d.Host, Port: d.Port}.String()
		if !d.Allowed {
			in.out.say(id, fmt.Sprintf("%s is %s: %s", target, in.out.paint(red, "blocked"), d.Reason))
			in.out.row(note, 0, "to allow it", d.Fix)
			return
		}
		in.out.say(id, fmt.Sprintf("%s is %s by %s", target, in.out.paint(green, "allowed"), d.Rule))
		if d.MappedTo != "" {
			in.out.row(note, 0, "mapped to", d.MappedTo)
		}
		if d.Reason != "" {
			in.out.row(caution, 0, "out of reach", d.Reason)
		}
	})
	if err == nil && !d.Allowed {
		return exitCode(exitFailed)
	}
	return err
}

func (in *invocation) netLog(c *cli.Context, r *runner.Runner) error {
	id := c.Args().First()
	log, err := r.Reports.NetLog(c.Context, id)
	if err != nil {
		return err
	}
	defer log.Close()
	summary, err := netgate.Summarize(log)
	if err != nil {
		return err
	}
	return in.result(c, summary, func() {
		if summary.Truncated {
			in.warn(id, "the log lacks some lines, so these figures are too low")
		}
		if len(summary.Hosts) == 0 {
			in.step(id, "has not used the network")
			return
		}
		table := tabwriter.NewWriter(in.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "HOST\tALLOWED\tBLOCKED\tFAILED\tSENT\tRECEIVED\tLATEST")
		for _, t := range summary.Hosts {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%s\t%s\t%s\n", plain.Line(hostCell(t)), t.Allowed, t.Blocked, t.Failed,
				units.HumanSize(float64(t.Sent)), units.HumanSize(float64(t.Received)), plain.Line(t.Verdict+": "+cmp.Or(t.Rule, t.Reason)))
		}
		table.Flush()
	})
}

func (in *invocation) netHistory(c *cli.Context, r *runner.Runner) error {
	changes, err := r.Allowlists.History(c.Context, c.String("lane"))
	if err != nil {
		return err
	}
	return in.result(c, changes, func() {
		if len(changes) == 0 {
			in.step(c.String("lane"), "nothing has been allowed or revoked")
			return
		}
		table := tabwriter.NewWriter(in.out, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "TIME\tCHANGE\tFOR\tBY")
		for _, change := range changes {
			verb, scope := "revoke", cmp.Or(change.Checkout, "every repository")
			if change.Allowed {
				verb = "allow"
			}
			if change.Lane != "" {
				scope = "lane " + change.Lane
			}
			fmt.Fprintf(table, "%s\t%s %s\t%s\t%s\n", change.Time.Local().Format(time.DateTime), verb, change.Entry, plain.Line(scope), plain.Line(change.By))
		}
		table.Flush()
	})
}

func hostCell(t netgate.Traffic) string {
	switch {
	case t.Host == "":
		return "-"
	case t.Port == 0:
		return t.Host + " (DNS)"
	}
	return rule.Target{Host: t.Host, Port: t.Port}.String()
}
