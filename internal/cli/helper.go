package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox/hostedits"
	"github.com/laneward/laneward/internal/util/detach"
)

// asHelper makes the action of a hidden command that detach.Start runs. work calls ready with its answer.
func (in *invocation) asHelper(work func(c *cli.Context, r *runner.Runner, ready func(answer string)) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		in.signals.forCommand() // the command that started us may be gone by the time we answer, and SIGPIPE must not end us
		return detach.Serve(func(ready func(string)) error {
			action := in.withRunner(func(c *cli.Context, r *runner.Runner) error { return work(c, r, ready) })
			return action(c)
		})
	}
}

// openOverlay is the process that a sandbox starts for itself, to show a container the host's edits.
func (in *invocation) openOverlay() *cli.Command {
	return &cli.Command{Name: hostedits.HelperCommand, Hidden: true, Action: func(*cli.Context) error { return hostedits.RunHelper() }}
}
