package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) check() *cli.Command {
	accept := listFlag("accept", "let `WHAT` pass: tests (edits to existing ones), git (refused calls) or settings (checks that have gone)")
	return &cli.Command{
		Name: "check", Category: groupLanes, ArgsUsage: "ID", Flags: []cli.Flag{ownFlag(), accept, jsonFlag},
		Usage: "judge the lane again, without its agent",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			result, err := r.Check(c.Context, c.Args().First(), c.StringSlice("own"), c.StringSlice("accept"))
			return in.showVerdict(c, result, err)
		}),
	}
}
