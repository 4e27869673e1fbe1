package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/store"
)

func (in *invocation) stop() *cli.Command {
	return &cli.Command{
		Name: "stop", Category: groupLanes, ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag},
		Usage: "interrupt a lane; it is pending again, with its work kept",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			stopped, err := r.Stop(c.Context, c.Args().First())
			if err != nil {
				return err
			}
			report, err := r.Reports.Show(c.Context, c.Args().First())
			if stopped && errors.Is(err, store.ErrNotFound) {
				id := c.Args().First()
				return in.result(c, map[string]any{"lane_id": id, "interrupted": true}, func() {
					in.out.say(id, "stopped before the lane was made")
				})
			}
			if err != nil {
				return err
			}
			return in.result(c, report, func() {
				text := "was not running"
				if stopped {
					text = "stopped, with its work kept"
				}
				if report.Stopped {
					text += "; the conductor leaves it until: laneward retry " + report.ID
				}
				in.out.say(report.ID, text)
			})
		}),
	}
}
