package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/detach"
)

func (in *invocation) db() *cli.Command {
	return &cli.Command{
		Name: "db", Category: groupLanes, Usage: "use a lane's database yourself",
		Subcommands: []*cli.Command{{
			Name: "url", ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag},
			Usage:  "print a URL that works on this host until it has been idle for ten minutes",
			Action: in.databaseURL,
		}, {
			Name: "shell", ArgsUsage: "ID [-- CLIENT_ARGUMENT...]", Usage: "open psql or mariadb on it",
			Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
				return exited(r.DatabaseShell(c.Context, c.Args().First(), in.command, in.commandStreams()))
			}),
		}, {
			Name: "reset", ArgsUsage: "ID", Usage: "empty it and the other services, and migrate again",
			Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
				err := r.ResetDatabase(c.Context, c.Args().First())
				if err == nil {
					in.out.say(c.Args().First(), "its database is reset")
				}
				return err
			}),
		}, {
			Name: "relay", ArgsUsage: "ID", Hidden: true,
			Action: in.asHelper(func(c *cli.Context, r *runner.Runner, ready func(url string)) error {
				return r.ServeDatabase(c.Context, c.Args().First(), ready)
			}),
		}},
	}
}

// databaseURL leaves a helper behind to serve the port, because the URL is used only after this command has ended.
func (in *invocation) databaseURL(c *cli.Context) error {
	url, err := detach.Start(c.Context, []string{"db", "relay", c.Args().First()}, nil, os.Stderr)
	if err != nil {
		return err
	}
	return in.result(c, map[string]string{"url": url}, func() { in.out.say("", url) })
}
