package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) trust() *cli.Command {
	return &cli.Command{
		Name: "trust", Category: groupSetup, Flags: []cli.Flag{jsonFlag},
		Usage: "accept this repository's domains, raised limits, env.visible, Containerfile and .worktreeinclude, as they are now",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			repo, err := r.Repo(c.Context, ".")
			if err != nil {
				return err
			}
			accepted, err := r.Settings(repo.Root).Trust()
			if err != nil {
				return err
			}
			return in.result(c, map[string]any{"repo": repo.Root, "accepted": nonnil.List(accepted)}, func() {
				for _, line := range accepted {
					in.out.say("", "trusted "+plain.Line(line))
				}
				if len(accepted) == 0 {
					in.out.say("", "this repository asks for nothing that needs trust")
				}
			})
		}),
	}
}
