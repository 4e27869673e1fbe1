package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/toolhost"
)

func (in *invocation) mcp() *cli.Command {
	return &cli.Command{
		Name: "mcp", Category: groupNetwork, Flags: []cli.Flag{toolLaneFlag},
		Usage: "offer the network tools to an MCP client, on stdin and stdout",
		Action: in.withToolbox(mcpClient, func(c *cli.Context, box *toolhost.Toolbox) error {
			in.signals.forCommand() // so that we still clean up after the client has closed its pipe
			// The server stops by closing its input. That ends a blocked read of a pipe, but not one of stdin.
			requests, feed := io.Pipe()
			go func() {
				_, err := io.Copy(feed, os.Stdin)
				feed.CloseWithError(err)
			}()
			return box.Tools.ServeMCP(c.Context, struct {
				io.ReadCloser
				io.Writer
			}{requests, os.Stdout})
		}),
	}
}

// mcpClient names the client by our process id, because a client can claim any name.
func mcpClient() string { return fmt.Sprintf("mcp:%d", os.Getpid()) }
