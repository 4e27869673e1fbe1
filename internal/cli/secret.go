package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/secrets"
)

func (in *invocation) secret() *cli.Command {
	return &cli.Command{
		Name: "secret", Category: groupNetwork, Usage: "keep values for --secret and for agents' keys",
		Subcommands: []*cli.Command{{
			Name: "set", ArgsUsage: "NAME", Usage: "store a value, read from stdin or a hidden prompt",
			Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
				name := c.Args().First()
				if err := secrets.CheckName(name); err != nil {
					return err
				}
				value, err := in.readHidden(c.Context, name)
				if err != nil {
					return err
				}
				if err := r.Vault().Set(name, value); err != nil {
					return err
				}
				in.out.say("", "stored "+name)
				return nil
			}),
		}, {
			Name: "ls", Usage: "list the names of stored values", Flags: []cli.Flag{jsonFlag},
			Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
				names, err := r.Vault().Names()
				if err != nil {
					return err
				}
				return in.result(c, names, func() {
					for _, name := range names {
						in.out.say("", name)
					}
				})
			}),
		}, {
			Name: "rm", ArgsUsage: "NAME", Usage: "remove a stored value",
			Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
				name := c.Args().First()
				if err := r.Vault().Remove(name); err != nil {
					return err
				}
				in.out.say("", "removed "+name)
				return nil
			}),
		}},
	}
}
