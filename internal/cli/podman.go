package cli

import (
	"errors"
	"io"
	"os"
	"os/exec"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

func (in *invocation) podman() *cli.Command {
	return &cli.Command{
		Name: "podman", Category: groupSetup, ArgsUsage: "ARGUMENT...", SkipFlagParsing: true, HideHelp: true,
		Usage: "run podman on the engine that lanes use, which for root is another account's",
		Action: func(c *cli.Context) error {
			e, err := engine.Find()
			if err != nil {
				return err
			}
			cmd, err := e.Command(c.Context, c.Args().Slice()...)
			if err != nil {
				return err
			}
			// Podman gets pipes and not our own descriptors. Under root it runs as another account,
			// which must not get hold of root's terminal or files.
			cmd.Stdout, cmd.Stderr = in.out, in.err
			stdin, err := cmd.StdinPipe()
			if err != nil {
				return err
			}
			go func() {
				defer stdin.Close()
				if !isTerminal(os.Stdin) {
					_, _ = io.Copy(stdin, os.Stdin) // podman need not read it all
				}
			}()
			err = cmd.Run()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
				return exitCode(exit.ExitCode())
			}
			return err
		},
	}
}
