package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) resetStranded() *cli.Command {
	return &cli.Command{
		Name: "reset-stranded", Category: groupQueue, Usage: "make pending the lanes whose supervisor died; a healthy one is never touched",
		Flags: []cli.Flag{
			boolFlag("dry-run", "only list them"), boolFlag("failed", "also queue failed lanes again"),
			&cli.StringFlag{Name: "lane", Usage: "look only at the lane `ID`"}, jsonFlag,
		},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			o := recovery.Reset{Lane: c.String("lane"), Failed: c.Bool("failed"), DryRun: c.Bool("dry-run")}
			ids, err := r.Recovery.ResetStranded(c.Context, o)
			if ids == nil {
				return err
			}
			// The lanes that were reset are printed even if others could not be.
			printErr := in.result(c, map[string]any{"lanes": ids, "dry_run": o.DryRun}, func() {
				outcome := "is pending again"
				if o.DryRun {
					outcome = "would be reset"
				}
				for _, id := range ids {
					in.out.say(id, outcome)
				}
				if len(ids) == 0 {
					in.step("", "no lane is stranded")
				}
			})
			return errors.Join(err, printErr)
		}),
	}
}
