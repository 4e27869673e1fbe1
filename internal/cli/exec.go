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

// commandStreams returns the streams for a command that the person uses directly, such as a
// shell. Once it has started it gets every signal, so Ctrl-C does not end Laneward.
func (in *invocation) commandStreams() container.Streams {
	streams := in.streams(os.Stdout)
	streams.Started = in.signals.forwardAll
	return streams
}

// exited turns a command's exit code into Laneward's own.
func exited(code int, err error) error {
	if err != nil {
		return err
	}
	return exitCode(code)
}
