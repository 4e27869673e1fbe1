package cli

import (
	"errors"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) gc() *cli.Command {
	return &cli.Command{
		Name: "gc", Category: groupSetup,
		Flags: []cli.Flag{boolFlag("force", "also remove directories whose lane is unknown, and the caches of repositories without lanes"), jsonFlag},
		Usage: "remove containers, images and caches that no lane needs, and what rm kept over 14 days ago",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			collected, err := r.GC(c.Context, c.Bool("force"))
			// What was removed is printed after an error too.
			printErr := in.result(c, collected, func() {
				removed := slices.Concat(collected.Containers, collected.Images, collected.Directories)
				for _, dropped := range collected.Refs {
					removed = append(removed, dropped.Ref+" in "+dropped.Repository)
				}
				for _, name := range removed {
					in.out.say("", "removed "+plain.Line(name))
				}
				for _, dir := range collected.Kept {
					in.out.say("", "kept "+plain.Line(dir)+", which has no lane and may hold work: laneward gc --force")
				}
				if len(removed)+len(collected.Kept) == 0 && err == nil {
					in.out.say("", "nothing to remove")
				}
			})
			return errors.Join(err, printErr)
		}),
	}
}
