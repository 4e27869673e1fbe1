package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) retry() *cli.Command {
	return &cli.Command{
		Name: "retry", Category: groupQueue, ArgsUsage: "ID", Flags: []cli.Flag{acceptFlag(), jsonFlag},
		Usage: "queue a failed or stopped lane again, with its work kept, or end its wait for the API",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			if err := r.Retry(c.Context, id, c.StringSlice("accept")...); err != nil {
				return err
			}
			retried, err := r.Reports.Show(c.Context, id)
			if err != nil {
				return err
			}
			return in.result(c, retried, func() { in.out.say(id, nextStepWhenPending(r, id)) })
		}),
	}
}
