package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
)

// bashOrSh starts bash, or sh if the lane's image has no bash.
var bashOrSh = []string{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}

func (in *invocation) shell() *cli.Command {
	return &cli.Command{
		Name: "shell", Category: groupLanes, ArgsUsage: "ID",
		Usage:  "open a shell in the lane's sandbox",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error { return in.execute(c, r, bashOrSh) }),
	}
}
