package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
)

func (in *invocation) revise() *cli.Command {
	return &cli.Command{
		Name: "revise", Category: groupLanes, ArgsUsage: "ID TEXT...",
		Flags:       []cli.Flag{boolFlag("now", "run the lane in this terminal, and exit as run does"), jsonFlag},
		Usage:       "send a correction to the lane's agent, which goes on from its own edits",
		Description: "With - as TEXT, it is read from stdin. A running lane reads it at its next attempt.",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			text, err := revisionText(c.Args().Tail())
			if err != nil {
				return err
			}
			if c.Bool("now") {
				result, err := r.ReviseNow(c.Context, id, text, person(), in.agentStreams(c))
				return in.showVerdict(c, result, err)
			}
			revised, err := r.Revise(c.Context, id, text, person())
			if err != nil {
				return err
			}
			return in.result(c, revised, func() {
				if revised.Status == lane.Running {
					in.out.say(id, "revised; it is running, and reads that at its next attempt")
					return
				}
				in.out.say(id, "revised; "+nextStepWhenPending(r, id))
			})
		}),
	}
}

func revisionText(words []string) (string, error) {
	text := strings.Join(words, " ")
	if text == "-" {
		return readBrief(text)
	}
	return text, nil
}
