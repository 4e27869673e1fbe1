package cli

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/textfile"
)

func (in *invocation) show() *cli.Command {
	return &cli.Command{
		Name: "show", Category: groupResults, ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag},
		Usage: "show a lane and its verdict",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			shown, err := r.Reports.ShowWithBrief(c.Context, c.Args().First())
			if err != nil {
				return err
			}
			l := shown.Lane
			history, err := r.Reports.History(c.Context, l.ID)
			if err != nil {
				return err
			}
			return in.result(c, l, func() {
				in.out.summary(l)
				fmt.Fprintln(in.out)
				for _, fact := range [][2]string{
					{"agent", fmt.Sprintf("%.200s", cmp.Or(strings.Join(l.Command, " "), l.Agent))},
					{"runs on", describeCluster(l)},
					{"ports", describePorts(l)},
					{"database", describeDatabase(l.Database)},
					{"services", describeServices(l.Services)},
					{"attempts", describeAttempts(l.Attempts, history)},
					{"budget", describeBudget(l.Budget)},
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
				in.out.usageTable(l.Usage)
				in.out.passage("brief", firstLines(shown.Brief, briefLines))
				if n := len(l.Revisions); n > 0 {
					last := l.Revisions[n-1]
					in.out.passage(fmt.Sprintf("revision %d, by %s", n, last.By), firstLines(last.Text, briefLines))
				}
				in.out.passage("the agent's last message", l.Summary)
			})
		}),
	}
}

// briefLines is how many lines of the brief, and of a revision, show prints.
const briefLines = 5

// firstLines returns the first n lines of text that are not blank, each of a bounded length, and says how many follow.
func firstLines(text string, n int) string {
	const maxRunes = 300
	var lines []string
	more := 0
	for line := range strings.Lines(plain.Text(textfile.TrimBOM(text))) {
		line = strings.TrimRight(line, " \t\n")
		switch {
		case line == "":
		case len(lines) == n:
			more++
		case utf8.RuneCountInString(line) > maxRunes:
			lines = append(lines, fmt.Sprintf("%.*s…", maxRunes, line))
		default:
			lines = append(lines, line)
		}
	}
	if more > 0 {
		lines = append(lines, "… and "+plain.Count(more, "more line"))
	}
	return strings.Join(lines, "\n")
}

// passage prints someone's text under a title, unless it is empty. A bar before each line
// keeps the text from passing for Laneward's own.
func (s screen) passage(title, text string) {
	if text == "" {
		return
	}
	fmt.Fprintf(s, "\n  %s\n", s.paint(dim, plain.Line(title)))
	for line := range strings.Lines(plain.Text(text)) {
		fmt.Fprintln(s, strings.TrimRight(s.paint(dim, "  │")+" "+line, " \n"))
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
	if d.Budget {
		outcome = "more tokens " + outcome
	}
	return strings.TrimSuffix(fmt.Sprintf("%s by %s: %.200s", outcome, d.By, d.Answer), ": ")
}

// describeCluster says where a remote lane runs. It returns "" for a lane that runs on this machine.
func describeCluster(r *report.Lane) string {
	job := r.Job
	switch {
	case !r.Remote:
		return ""
	case job == nil:
		return "your cluster"
	}
	place := fmt.Sprintf("the cluster %s, in the namespace %s, as the Job %s", job.Context, job.Namespace, job.Name)
	if job.Pod == "" {
		return place
	}
	return place + ", in the pod " + job.Pod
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
