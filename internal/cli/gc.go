package cli

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) gc() *cli.Command {
	return &cli.Command{
		Name: "gc", Category: groupSetup,
		Flags: []cli.Flag{boolFlag("force", "also remove directories whose lane is unknown"), jsonFlag},
		Usage: "remove containers, images and caches that no lane needs, and what rm kept over 14 days ago",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			collected, err := r.GC(c.Context, c.Bool("force"))
			// What was removed is printed after an error too.
			printErr := in.result(c, collected, func() { in.printCollected(collected, err == nil) })
			return errors.Join(err, printErr)
		}),
	}
}

func (in *invocation) printCollected(collected *removal.Collected, complete bool) {
	var removed []string
	for _, name := range collected.Containers {
		removed = append(removed, "container "+name)
	}
	for _, item := range collected.Removed {
		name := item.Name
		if item.Repository != "" {
			name += " in " + item.Repository
		}
		removed = append(removed, name+": "+disk.FormatSize(item.Bytes))
	}
	for _, dropped := range collected.Refs {
		removed = append(removed, dropped.Ref+" in "+dropped.Repository)
	}
	for _, name := range removed {
		in.out.say("", "removed "+plain.Line(name))
	}
	for _, dir := range collected.Kept {
		in.out.say("", "kept "+plain.Line(dir)+", which has no lane and may hold work: laneward gc --force")
	}
	switch {
	case len(collected.Removed) > 0:
		in.out.say("", "freed "+disk.FormatSize(collected.FreedBytes))
	case len(removed)+len(collected.Kept) == 0 && complete:
		in.out.say("", "nothing to remove")
	}
}
