package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
)

func (in *invocation) logs() *cli.Command {
	return &cli.Command{
		Name: "logs", Category: groupResults, ArgsUsage: "ID",
		Flags: []cli.Flag{boolFlag("follow", "go on while the lane runs", "f"), &cli.IntFlag{Name: "attempt", Usage: "print only attempt `N`", DefaultText: "all"}, jsonFlag},
		Usage: "print what the lane's setup, agent and checks printed",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			if !c.Bool(jsonFlag.Name) {
				return r.Reports.Logs(c.Context, id, c.Int("attempt"), in.out, c.Bool("follow"))
			}
			if c.Bool("follow") {
				return fault.Input("--json prints one value, so it cannot follow").Hint("drop --follow or --json")
			}
			var log strings.Builder
			if err := r.Reports.Logs(c.Context, id, c.Int("attempt"), &log, false); err != nil {
				return err
			}
			return in.result(c, map[string]string{"lane_id": id, "log": log.String()}, nil)
		}),
	}
}
