package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/host"
)

func (in *invocation) setup() *cli.Command {
	return &cli.Command{
		Name: "setup", Category: groupSetup,
		Flags: []cli.Flag{boolFlag("offline", "use no image registry: build from this host's package sources"), jsonFlag},
		Usage: "prepare this host and build the images; safe to repeat",
		Action: func(c *cli.Context) error {
			err := host.Setup(c.Context, host.Options{
				Offline: c.Bool("offline"),
				Step:    func(format string, args ...any) { in.step("setup", fmt.Sprintf(format, args...)) },
				Output:  in.toolOutput(),
			})
			if err != nil {
				return err
			}
			return in.result(c, map[string]bool{"ready": true}, func() { in.out.say("setup", "this host is ready to run lanes") })
		},
	}
}
