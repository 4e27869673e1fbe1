package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
)

// baselineFlags names the lane flags that affect setup and the checks.
var baselineFlags = []string{"base", "allow", "map-host", "secret", "env", "mount", "db", "no-db", "image", "timeout", "memory", "cpus", "pids", "json"}

func (in *invocation) baseline() *cli.Command {
	return &cli.Command{
		Name: "baseline", Category: groupSetup, Flags: someLaneFlags(baselineFlags...),
		Usage:       "run setup and the checks on your last commit as a lane would, with no agent",
		Description: "Exits 0 if they pass and 1 if they do not.",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			req, err := in.request(c)
			if err != nil {
				return err
			}
			result, err := r.Baseline(c.Context, req)
			if err != nil {
				return err
			}
			if err := in.result(c, result, func() { in.out.baseline(result) }); err != nil {
				return err
			}
			if result.Status == lane.CheckFailed {
				return exitCode(exitFailed)
			}
			return nil
		}),
	}
}

func (s screen) baseline(b *report.Baseline) {
	passed := b.Status == lane.CheckPassed
	status := s.paint(red, string(b.Status))
	if passed {
		status = s.paint(green, string(b.Status))
	}
	headline := fmt.Sprintf("%s on %.12s after %s", status, b.Base, formatDuration(b.DurationMS))
	if passed && b.NothingChecked {
		headline += s.paint(yellow, ", but NOTHING WAS CHECKED")
	}
	s.say("baseline", headline)
	for _, reason := range b.Reasons {
		s.failure(string(reason.Kind), explainReason(nil, reason), reason.Output)
	}
	s.checks(b.Checks)
	s.blocked(b.Blocked)
	if !passed {
		s.finding(note, "output", "in full: %s", b.Log)
	}
}
