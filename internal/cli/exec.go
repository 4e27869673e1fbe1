package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) exec() *cli.Command {
	return &cli.Command{
		Name: "exec", Category: groupLanes, ArgsUsage: "ID -- COMMAND...",
		Usage:  "run a command in the lane's sandbox, with no verdict; exits as it does",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error { return in.execute(c, r, in.command) }),
	}
}

func (in *invocation) execute(c *cli.Context, r *runner.Runner, argv []string) error {
	return exited(r.Exec(c.Context, c.Args().First(), argv, in.commandStreams()))
}

// commandStreams are for a command that takes our place, signals and all.
func (in *invocation) commandStreams() container.Streams {
	streams := in.streams(os.Stdout)
	streams.Started = in.signals.handOver
	return streams
}

func exited(code int, err error) error {
	if err != nil {
		return err
	}
	return exitCode(code)
}
