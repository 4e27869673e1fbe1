package cli

import (
	"cmp"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) net() *cli.Command {
	return &cli.Command{
		Name: "net", Category: groupNetwork,
		Usage: "see what lanes may reach, and what they tried",
		Subcommands: []*cli.Command{{
			Name: "check", ArgsUsage: "[METHOD] URL", Action: in.withRunner(in.netCheck),
			Flags: []cli.Flag{
				&cli.StringFlag{Name: "method", Aliases: []string{"X"}, Value: "GET", Usage: "ask about a request with this `METHOD`"},
				&cli.StringFlag{Name: "lane", Usage: "ask for the lane `ID`, not for a new lane of this repository"}, jsonFlag,
			},
			Usage: "say which entry decides a request; exits 1 if it is blocked",
		}, {
			Name: "log", ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag}, Action: in.withRunner(in.netLog),
			Usage: "list the hosts that a lane asked for, with verdicts and bytes, and its refused requests",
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
	method, url, err := checkedRequest(c)
	if err != nil {
		return err
	}
	policy, err := r.Allowlists.Current(c.Context, id, ".")
	if err != nil {
		return err
	}
	d, err := netgate.Check(c.Context, netgate.Options{Lane: id, Policy: policy, HubPort: r.Store.HubPort}, method, url)
	if err != nil {
		return err
	}
	err = in.result(c, d, func() { in.out.decision(id, d) })
	if err == nil && !d.Allowed {
		return exitCode(exitFailed)
	}
	return err
}

// checkedRequest returns the request that `net check` is asked about.
func checkedRequest(c *cli.Context) (method, url string, err error) {
	method, url = c.String("method"), c.Args().First()
	switch {
	case c.NArg() == 1 && rule.IsMethods(url):
		return "", "", misuse("net check", "URL is missing")
	case c.NArg() == 2 && c.IsSet("method"):
		return "", "", misuse("net check", "give the method once, as a word or with --method")
	case c.NArg() == 2:
		method, url = c.Args().Get(0), c.Args().Get(1)
	}
	method, err = rule.ParseMethod(method)
	return method, url, err
}

func (s screen) decision(id string, d netgate.Decision) {
	asked := rule.Target{Host: d.Host, Port: d.Port}.String()
	if d.Method != "" {
		asked = plain.Line(d.Method + " " + asked + d.Path)
	}
	switch {
	case !d.Allowed:
		s.say(id, fmt.Sprintf("%s is %s: %s", asked, s.paint(red, "blocked"), d.Reason))
		s.row(note, 0, "to allow it", d.Fix)
		return
	case d.ModelTurn:
		s.say(id, fmt.Sprintf("%s is %s as a model turn", asked, s.paint(green, "allowed")))
		s.row(note, 0, "model turn", "only the agent may send it, and the gate reads its body first")
	default:
		s.say(id, fmt.Sprintf("%s is %s by %s", asked, s.paint(green, "allowed"), d.Rule))
	}
	if d.Mirror != "" {
		s.row(note, 0, "mirror", d.Mirror)
	}
	if d.MappedTo != "" {
		s.row(note, 0, "mapped to", d.MappedTo)
	}
	if d.Reason != "" {
		s.row(caution, 0, "out of reach", d.Reason)
	}
}

func (in *invocation) netLog(c *cli.Context, r *runner.Runner) error {
	id := c.Args().First()
	summary, err := r.Reports.Traffic(c.Context, id)
	if err != nil {
		return err
	}
	var contacts []report.Contact
	if !c.Bool(jsonFlag.Name) && slices.ContainsFunc(summary.Hosts, func(t netlog.Traffic) bool { return t.Blocked > 0 }) {
		if contacts, _, err = r.Reports.Contacts(c.Context, id); err != nil {
			return err
		}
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
		in.out.refusals(contacts)
	})
}

// refusals prints the refused requests, which a host's latest verdict does not show.
func (s screen) refusals(contacts []report.Contact) {
	const most = 50
	var all []lane.Blocked
	for _, c := range contacts {
		host := rule.Target{Host: c.Host, Port: c.Port}.Label()
		for _, r := range c.Refused {
			b := lane.Blocked{Host: host, Method: r.Method, Path: r.Path, Reason: r.Reason, Count: r.Count, Fix: r.Fix}
			if r.Listed {
				b.Fix = "it is allowed by now"
			}
			all = append(all, b)
		}
	}
	if len(all) > 0 {
		fmt.Fprintln(s)
	}
	s.findings(wording.Blocked(all[:min(len(all), most)], len(all)-most))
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

func hostCell(t netlog.Traffic) string {
	switch {
	case t.Host == "":
		return "-"
	case t.Port == 0:
		return t.Host + " (DNS)"
	}
	return rule.Target{Host: t.Host, Port: t.Port}.String()
}
