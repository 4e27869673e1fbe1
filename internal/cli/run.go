package cli

import (
	"os"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/container"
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
			if c.Bool("dry-run") {
				return in.printJob(c, r, req, false)
			}
			result, err := r.Run(c.Context, req, in.agentStreams(c))
			return in.showVerdict(c, result, err)
		}),
	}
}

// printJob is --dry-run.
func (in *invocation) printJob(c *cli.Context, r *runner.Runner, req runner.Request, isQueued bool) error {
	manifest, err := r.DescribeJob(c.Context, req, isQueued)
	if err != nil {
		return err
	}
	_, err = in.out.Write(manifest)
	return err
}

// agentStreams connects a lane's agent to this terminal.
func (in *invocation) agentStreams(c *cli.Context) container.Streams {
	output := os.Stdout
	if c.Bool(jsonFlag.Name) {
		output = os.Stderr
	}
	streams := in.streams(output)
	if isDevNull(os.Stdin) {
		streams.Stdin = nil // then the agent's stdin can carry the reasons why its last attempt failed
	}
	return streams
}

func isDevNull(f *os.File) bool {
	null, err := os.Open(os.DevNull)
	if err != nil {
		return false
	}
	defer null.Close()
	return sameFile(f, null)
}

// showVerdict prints how a lane ended, and returns the error that sets the exit code.
func (in *invocation) showVerdict(c *cli.Context, result *report.Lane, runErr error) error {
	if result == nil {
		return runErr
	}
	err := in.result(c, result, func() {
		if runErr != nil && result.Status == lane.Pending {
			in.step(result.ID, "stopped; the lane is pending, with its work kept: laneward run "+result.ID)
			return
		}
		if result.Status == lane.Running {
			in.step(result.ID, "it goes on in its Job; to follow it again: laneward run "+result.ID)
			return
		}
		in.out.summary(result)
	})
	switch {
	case runErr != nil:
		return runErr
	case result.Status == lane.Failed:
		return exitCode(exitFailed)
	case result.Status == lane.Pending: // a revision came with its verdict
		return exitCode(exitFailed)
	case result.Status == lane.WaitingApproval:
		return exitCode(exitApproval)
	}
	return err
}
