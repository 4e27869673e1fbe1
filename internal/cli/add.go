package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) add() *cli.Command {
	return &cli.Command{
		Name: "add", Category: groupLanes, ArgsUsage: "ID [-- COMMAND...]", Flags: laneFlags(),
		Usage: "create a lane and leave it pending, for laneward serve or a later run",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			req, err := in.request(c)
			if err != nil {
				return err
			}
			if c.Bool("dry-run") {
				return in.printJob(c, r, req, true)
			}
			added, err := r.Add(c.Context, req)
			if err != nil {
				return err
			}
			for _, name := range req.Spec.Env {
				if _, set := os.LookupEnv(name); set {
					in.warn(added.ID, "a conductor gives it "+name+" from its own environment; to keep this shell's value: --env "+name+"=VALUE")
				}
			}
			return in.result(c, added, func() { in.out.say(added.ID, nextStepWhenPending(r, added.ID)) })
		}),
	}
}
