package cli

import (
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) allow() *cli.Command {
	return in.policyCommand("allow", "let this repository's lanes reach a domain, running ones too", true)
}

func (in *invocation) revoke() *cli.Command {
	return in.policyCommand("revoke", "take a domain away and close its connections; exits 1 if another entry still allows it", false)
}

func (in *invocation) policyCommand(name, usage string, allowed bool) *cli.Command {
	return &cli.Command{
		Name: name, Category: groupNetwork, ArgsUsage: "[METHODS] DOMAIN", Usage: usage,
		Description: "With methods or a path, the entry covers only those requests: laneward " + name + " GET,HEAD code.example.test/our-org/",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "lane", Usage: "change only the lane `ID`"},
			boolFlag("everywhere", "change every repository, in your own config"), jsonFlag,
		},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			scope := allowlist.Scope{Lane: c.String("lane"), Dir: ".", Everywhere: c.Bool("everywhere")}
			switch {
			case c.IsSet("lane") && scope.Lane == "": // --lane "$UNSET" must not mean the whole repository
				return misuse(name, "--lane needs a value")
			case scope.Lane != "" && scope.Everywhere:
				return misuse(name, "give --lane or --everywhere, not both")
			}
			return in.setAllowed(c, r, scope, strings.Join(c.Args().Slice(), " "), allowed)
		}),
	}
}

// chatForm makes /allow or /revoke, with the arguments that they take in a chat. So a line
// from a chat notice also works in a terminal.
func (in *invocation) chatForm(name string, allowed bool) *cli.Command {
	return &cli.Command{
		Name: name, Hidden: true, ArgsUsage: "[METHODS] DOMAIN [LANE]", Flags: []cli.Flag{jsonFlag},
		Usage: name[1:] + " a domain for one lane, or else for every repository",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			entry, rest := config.CutEntry(c.Args().Slice())
			switch {
			case len(rest) == 0:
				return in.setAllowed(c, r, allowlist.Scope{Everywhere: true}, entry, allowed)
			case len(rest) > 1:
				return misuse(name, "unexpected %q", rest[1])
			case rest[0] == "":
				return misuse(name, "LANE is empty")
			}
			return in.setAllowed(c, r, allowlist.Scope{Lane: rest[0]}, entry, allowed)
		}),
	}
}

func (in *invocation) setAllowed(c *cli.Context, r *runner.Runner, scope allowlist.Scope, entry string, allowed bool) error {
	entry, err := config.ParseEntry(entry)
	if err != nil {
		return err
	}
	result, err := r.Allowlists.Set(c.Context, scope, entry, allowed, person())
	if err != nil {
		return err
	}
	if result.Warning != "" {
		in.warn(result.Lane, result.Warning)
	}
	err = in.result(c, result, func() {
		in.out.say(result.Lane, result.String())
		if len(result.StandsFor) > 0 {
			in.describePreset(result.StandsFor)
		}
		if isNameAlone := !strings.ContainsAny(result.Entry, ":/ @"); allowed && isNameAlone {
			in.out.row(note, len("ports"), "ports", wording.OtherPorts(result.Entry))
		}
	})
	if err == nil && result.StillAllowedBy != "" {
		return exitCode(exitFailed)
	}
	return err
}

// describePreset says what a preset that has just been allowed stands for.
func (in *invocation) describePreset(standsFor []string) {
	const width = len("running lanes")
	for _, entry := range standsFor {
		in.out.row(note, width, "stands for", entry)
	}
	in.out.row(note, width, "running lanes", "can reach it now; their tools are pointed there from the next run")
}

// person returns the name under which the actions of this terminal's user are recorded.
func person() string {
	if u, err := user.Current(); err == nil {
		return "cli:" + u.Username
	}
	return "cli:" + strconv.Itoa(os.Getuid())
}
