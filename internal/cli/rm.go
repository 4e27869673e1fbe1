package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// removed is what rm did, and its JSON.
type removed struct {
	IDs  []string        `json:"removed"`
	Kept []*removal.Kept `json:"kept"`
	// Skipped has the applied lanes that --applied left, because they are in use or needed, or hold other work or unsent drafts.
	Skipped []skippedLane `json:"skipped"`
}

type skippedLane struct {
	ID     string `json:"lane_id"`
	Reason string `json:"reason"`
}

func (in *invocation) rm() *cli.Command {
	done := &removed{IDs: []string{}, Kept: []*removal.Kept{}, Skipped: []skippedLane{}}
	return &cli.Command{
		Name: "rm", Category: groupLanes, ArgsUsage: "[ID...]",
		Flags: []cli.Flag{
			boolFlag("applied", "remove the lanes of this repository whose change is applied or merged, in place of naming them"),
			boolFlag("force", "also remove lanes whose work is neither applied nor merged, or that have unsent drafts in the dashboard", "f"),
			jsonFlag,
		},
		Usage: "remove lanes, with their worktrees, branches and logs; a ref keeps their work for 14 days",
		Before: func(c *cli.Context) error {
			if err := checkRemoval(c); err != nil {
				return err
			}
			kept, err := in.makeRoomForRemoval(c)
			done.Kept = append(done.Kept, kept...)
			return err
		},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			var failures error
			if c.Bool("applied") {
				ids, err := r.AppliedLanes(c.Context, ".")
				if err != nil {
					return err
				}
				failures = in.removeApplied(c.Context, r, ids, done)
			}
			for _, id := range c.Args().Slice() {
				kept, err := r.Remove(c.Context, id, c.Bool("force"))
				done.add(id, kept, err)
				failures = errors.Join(failures, err)
			}
			printErr := in.result(c, done, func() { in.out.removed(done) })
			return errors.Join(failures, printErr)
		}),
	}
}

func checkRemoval(c *cli.Context) error {
	switch applied := c.Bool("applied"); {
	case !applied && !c.Args().Present():
		return misuse("rm", "ID is missing")
	case applied && c.Args().Present():
		return misuse("rm", "give either ids or --applied")
	case applied && c.Bool("force"):
		return misuse("rm", "--applied takes no --force; name the lanes to remove by force")
	}
	return nil
}

// add notes the result of removing one lane.
func (r *removed) add(id string, kept *removal.Kept, err error) {
	if kept != nil {
		r.Kept = append(r.Kept, kept)
	}
	if err == nil {
		r.IDs = append(r.IDs, id)
	}
}

// removeApplied removes the lanes that are still applied. A lane that is refused is skipped, which is no failure.
func (in *invocation) removeApplied(ctx context.Context, r *runner.Runner, ids []string, done *removed) (failures error) {
	if len(ids) == 0 {
		in.step("", "no lane of this repository is applied")
	}
	for i, id := range ids {
		if ctx.Err() != nil {
			return errors.Join(failures, context.Cause(ctx))
		}
		in.step(id, fmt.Sprintf("removing lane %d of %d", i+1, len(ids)))
		kept, err := r.RemoveApplied(ctx, id)
		done.add(id, kept, err)
		if fault.IsInput(err) {
			done.Skipped = append(done.Skipped, skippedLane{id, err.Error()})
		} else {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

func (s screen) removed(done *removed) {
	for _, id := range done.IDs {
		s.say(id, "removed")
	}
	for _, kept := range done.Kept {
		s.kept(kept)
	}
	for _, skipped := range done.Skipped {
		s.say(skipped.ID, "not removed: "+plain.Line(skipped.Reason))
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
func (s screen) kept(k *removal.Kept) { s.sayEach(k.ID, wording.Kept(k)) }

// keptPaths prints how a copy of a lane's work differs from its change.
func (s screen) keptPaths(id string, k removal.KeptPaths) { s.sayEach(id, wording.KeptPaths(k)) }

func (s screen) sayEach(id string, rows []wording.Row) {
	for _, row := range rows {
		s.say(id, plain.Line(row.Line()))
	}
}
