package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) apply() *cli.Command {
	return &cli.Command{
		Name: "apply", Category: groupResults, ArgsUsage: "ID",
		Flags: []cli.Flag{boolFlag("force", "take the change of a lane that is not completed, or whose --after lanes are not applied"), jsonFlag},
		Usage: "copy the judged change into this checkout, uncommitted",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			applied, checkout, err := r.Apply(c.Context, c.Args().First(), ".", c.Bool("force"))
			if err != nil {
				return err
			}
			return in.result(c, applied, func() {
				if len(applied.Changed) == 0 {
					in.out.say(applied.ID, "changed nothing, so there is nothing to apply")
					return
				}
				text := fmt.Sprintf("applied to %s, uncommitted: %s", plain.Line(checkout), describeChanges(applied.Lane))
				if applied.NothingChecked {
					text += in.out.paint(yellow, ", but NOTHING WAS CHECKED")
				}
				in.out.say(applied.ID, text)
				if applied.Warning != "" {
					in.out.finding(caution, "unjudged", "%s", applied.Warning)
				}
			})
		}),
	}
}
