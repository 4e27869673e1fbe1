package cli

import (
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) rm() *cli.Command {
	var keptWhileMakingRoom []*removal.Kept
	return &cli.Command{
		Name: "rm", Category: groupLanes, ArgsUsage: "ID...",
		Flags: []cli.Flag{boolFlag("force", "also remove lanes whose work is neither applied nor merged", "f"), jsonFlag},
		Usage: "remove lanes, with their worktrees, branches and logs; a ref keeps their work for 14 days",
		Before: func(c *cli.Context) (err error) {
			keptWhileMakingRoom, err = in.makeRoomForRemoval(c)
			return err
		},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			var failures error
			removed := []string{}
			allKept := append([]*removal.Kept{}, keptWhileMakingRoom...)
			for _, id := range c.Args().Slice() {
				kept, err := r.Remove(c.Context, id, c.Bool("force"))
				if kept != nil {
					allKept = append(allKept, kept)
				}
				if err != nil {
					failures = errors.Join(failures, err)
					continue
				}
				removed = append(removed, id)
			}
			printErr := in.result(c, map[string]any{"removed": removed, "kept": allKept}, func() {
				for _, id := range removed {
					in.out.say(id, "removed")
				}
				for _, kept := range allKept {
					in.out.kept(kept)
				}
			})
			return errors.Join(failures, printErr)
		}),
	}
}

// makeRoomForRemoval frees space for rm --force if the disk is too full even to open the state database.
func (in *invocation) makeRoomForRemoval(c *cli.Context) ([]*removal.Kept, error) {
	if !c.Bool("force") {
		return nil, nil
	}
	dirs, err := home.Find()
	if err != nil {
		return nil, err
	}
	return removal.MakeRoom(c.Context, dirs, c.Args().Slice(), in.reporter()), nil
}

// kept prints what became of a removed lane's work.
func (s screen) kept(k *removal.Kept) {
	if k.Ref != "" {
		getBack := fmt.Sprintf("git -C %s worktree add ../lane-%s %s", plain.ShellWord(k.Checkout), k.ID, k.Ref)
		s.say(k.ID, fmt.Sprintf("its work is kept for %d days; to get it back: %s", removal.KeptDays, plain.Line(getBack)))
	}
	s.keptPaths(k.ID, k.KeptPaths)
}

// keptPaths prints how a copy of a lane's work differs from its change.
func (s screen) keptPaths(id string, k removal.KeptPaths) {
	listPaths := func(what string, paths []string) {
		if len(paths) > 0 {
			s.say(id, what+": "+plain.Line(plain.Some(paths)))
		}
	}
	listPaths("kept with it, though git ignores them", k.Ignored)
	listPaths("kept without the placeholders for your values", k.Blanked)
	listPaths("not kept (dependencies, caches, large files and .env files)", k.Omitted)
	listPaths("not kept, since they may hold secrets", k.Secret)
}
