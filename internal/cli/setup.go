package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/host"
)

func (in *invocation) setup() *cli.Command {
	return &cli.Command{
		Name: "setup", Category: groupSetup,
		Flags: []cli.Flag{
			boolFlag("offline", "use no image registry: build from this host's package sources"),
			boolFlag("runner", "build only the image that remote lanes' pods run, and print its name"),
			jsonFlag,
		},
		Usage: "prepare this host and build the images; safe to repeat",
		Action: func(c *cli.Context) error {
			options := host.Options{
				Offline: c.Bool("offline"),
				Step:    func(format string, args ...any) { in.step("setup", fmt.Sprintf(format, args...)) },
				Output:  in.toolOutput(),
			}
			if c.Bool("runner") {
				return in.setupRunner(c, options)
			}
			err := host.Setup(c.Context, options)
			if err != nil {
				return err
			}
			return in.result(c, map[string]bool{"ready": true}, func() { in.out.say("setup", "this host is ready to run lanes") })
		},
	}
}

func (in *invocation) setupRunner(c *cli.Context, options host.Options) error {
	name, err := host.SetupRunner(c.Context, options)
	if err != nil {
		return err
	}
	return in.result(c, map[string]string{"image": name}, func() { fmt.Fprintln(in.out, name) })
}
