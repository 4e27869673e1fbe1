package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) run() *cli.Command {
	return &cli.Command{
		Name: "run", Category: groupLanes, ArgsUsage: "ID [-- COMMAND...]", Flags: laneFlags(),
		Usage:       "create the lane if it is new, run its agent, and judge the result",
		Description: "Exits 0 if the lane is completed, 1 if it failed, 10 if it waits for approval,\n2 for bad input, 125 if Laneward or the engine failed, and 128+N after signal N.",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			req, err := in.request(c)
			if err != nil {
				return err
			}
			agentOutput := os.Stdout
			if c.Bool(jsonFlag.Name) {
				agentOutput = os.Stderr
			}
			streams := in.streams(agentOutput)
			if isDevNull(os.Stdin) {
				streams.Stdin = nil // which frees the agent's stdin for why its last attempt failed
			}
			report, err := r.Run(c.Context, req, streams)
			return in.verdict(c, report, err)
		}),
	}
}

func isDevNull(f *os.File) bool {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return false
	}
	defer null.Close()
	return sameFile(f, null)
}

// verdict prints how a lane ended, and gives the exit code for it.
func (in *invocation) verdict(c *cli.Context, report *report.Lane, runErr error) error {
	if report == nil {
		return runErr
	}
	err := in.result(c, report, func() {
		if runErr != nil && report.Status == lane.Pending {
			in.step(report.ID, "stopped; the lane is pending, with its work kept: laneward run "+report.ID)
			return
		}
		in.out.summary(report)
	})
	switch {
	case runErr != nil:
		return runErr
	case report.Status == lane.Failed:
		return exitCode(exitFailed)
	case report.Status == lane.WaitingApproval:
		return exitCode(exitApproval)
	}
	return err
}
