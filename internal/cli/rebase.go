package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) rebase() *cli.Command {
	onto := &cli.StringFlag{Name: "onto", Usage: "move it to `REV`", DefaultText: "HEAD"}
	return &cli.Command{
		Name: "rebase", Category: groupLanes, ArgsUsage: "ID", Flags: []cli.Flag{onto, jsonFlag},
		Usage:       "move the lane's change to a newer base, and judge it there",
		Description: "A conflict leaves markers in the worktree, and fails the lane. It exits as run does.",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			result, conflicts, err := r.Rebase(c.Context, c.Args().First(), c.String(onto.Name))
			if err != nil || result.Status != lane.Pending {
				return in.showVerdict(c, result, err)
			}
			err = in.result(c, result, func() {
				if len(conflicts) > 0 {
					in.out.say(result.ID, "its agent will be told of the conflicts in "+plain.Line(plain.Some(conflicts)))
				}
				in.out.say(result.ID, "it is judged once its agent has run; "+nextStepWhenPending(r, result.ID))
			})
			if err == nil && len(conflicts) > 0 {
				return exitCode(exitFailed)
			}
			return err
		}),
	}
}
