package cli

import (
	"os"
	"os/user"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/netgate/rule"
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
		Name: name, Category: groupNetwork, ArgsUsage: "DOMAIN", Usage: usage,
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
			return in.setAllowed(c, r, scope, allowed)
		}),
	}
}

// chatForm makes /allow or /revoke, with the arguments that they take in a chat. So a line
// from a chat notice also works in a terminal.
func (in *invocation) chatForm(name string, allowed bool) *cli.Command {
	return &cli.Command{
		Name: name, Hidden: true, ArgsUsage: "DOMAIN [LANE]", Flags: []cli.Flag{jsonFlag},
		Usage: name[1:] + " a domain for one lane, or else for every repository",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			scope := allowlist.Scope{Lane: c.Args().Get(1), Everywhere: c.NArg() == 1}
			if scope.Lane == "" && !scope.Everywhere {
				return misuse(name, "LANE is empty")
			}
			return in.setAllowed(c, r, scope, allowed)
		}),
	}
}

func (in *invocation) setAllowed(c *cli.Context, r *runner.Runner, scope allowlist.Scope, allowed bool) error {
	result, err := r.Allowlists.Set(c.Context, scope, c.Args().First(), allowed, person())
	if err != nil {
		return err
	}
	if result.Warning != "" {
		in.warn(result.Lane, result.Warning)
	}
	err = in.result(c, result, func() {
		in.out.say(result.Lane, result.String())
		if allowed && rule.IsPreset(result.Entry) {
			in.out.row(note, 0, "running lanes", "can reach it now; their tools are pointed there from the next run")
		}
	})
	if err == nil && result.StillAllowedBy != "" {
		return exitCode(exitFailed)
	}
	return err
}

// person returns the name under which the actions of this terminal's user are recorded.
func person() string {
	if u, err := user.Current(); err == nil {
		return "cli:" + u.Username
	}
	return "cli:" + strconv.Itoa(os.Getuid())
}
