package cli

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/hub"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
)

func (in *invocation) token() *cli.Command {
	return &cli.Command{
		Name: "token", Category: groupQueue, Usage: "print the hub's token",
		Flags: []cli.Flag{boolFlag("link", "print a link that signs a browser in to the dashboard"), jsonFlag},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			token, err := hub.Token(r.Dirs.TokenFile())
			if err != nil {
				return err
			}
			value := map[string]string{"token": token}
			if serving := r.Store.Conductor(); serving != nil && serving.URL != "" {
				value["url"] = serving.URL
				value["link"] = hub.Link(serving.URL, token)
			}
			text := token
			if c.Bool("link") {
				text = value["link"]
				if text == "" {
					return fault.Input("no hub is running").Hint("laneward serve, or: laneward service install")
				}
			}
			return in.result(c, value, func() { fmt.Fprintln(in.out, text) })
		}),
	}
}
