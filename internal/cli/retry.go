package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) retry() *cli.Command {
	return &cli.Command{
		Name: "retry", Category: groupQueue, ArgsUsage: "ID", Flags: []cli.Flag{acceptFlag(), jsonFlag},
		Usage: "queue a failed or stopped lane again, with its work kept, or end its wait for the API",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			before, err := r.Store.Get(c.Context, id)
			waited := err == nil && report.WaitOf(before) != nil // Retry reports any error
			if err := r.Retry(c.Context, id, c.StringSlice("accept")...); err != nil {
				return err
			}
			retried, err := r.Reports.Show(c.Context, id)
			if err != nil {
				return err
			}
			return in.result(c, retried, func() {
				next := nextStepWhenPending(r, id)
				if waited && r.Store.Conductor() == nil {
					next = "unless a run is waiting for it already: laneward run " + id
				}
				if waited {
					next = "its wait is ended, like that of every lane with its key; " + next
				}
				in.out.say(id, next)
			})
		}),
	}
}
