package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/store"
)

func (in *invocation) stop() *cli.Command {
	return &cli.Command{
		Name: "stop", Category: groupLanes, ArgsUsage: "ID",
		Flags: []cli.Flag{boolFlag("force", "give up a remote lane's pod if it cannot be reached, with the edits that have not come home"), jsonFlag},
		Usage: "interrupt a lane; it is pending again, with its work kept",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			stop := r.Stop
			if c.Bool("force") {
				stop = r.ForceStop
			}
			stopped, err := stop(c.Context, id)
			if err != nil {
				return err
			}
			l, err := r.Reports.Show(c.Context, id)
			if stopped && errors.Is(err, store.ErrNotFound) {
				return in.result(c, map[string]any{"lane_id": id, "interrupted": true}, func() {
					in.out.say(id, "stopped before the lane was made")
				})
			}
			if err != nil {
				return err
			}
			return in.result(c, l, func() {
				text := "was not running"
				if stopped {
					text = "stopped, with its work kept"
				}
				if l.Stopped {
					text += "; the conductor leaves it until: laneward retry " + l.ID
				}
				in.out.say(l.ID, text)
			})
		}),
	}
}
