package toolhost

import (
	"context"
	"sync"

	"golang.org/x/net/netutil"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/guest/layout"
)

// maxClients bounds a lane's MCP connections. Further ones wait their turn.
const maxClients = 8

// Attach answers MCP in an agent's container. It is a container.Attachment, and detaching leaves no call running.
func (t *Toolbox) Attach(ports container.Ports) (container.Detach, error) {
	listener, err := ports.Listen("unix", layout.ToolsAddress)
	if err != nil {
		return nil, err
	}
	listener = netutil.LimitListener(listener, maxClients)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			// A client's fault ends its own connection, and has no bearing on the lane's verdict.
			serving.Go(func() { _ = t.Tools.ServeMCP(ctx, conn) })
		}
	})
	return container.Detached(func() {
		cancel()
		listener.Close()
		serving.Wait()
	}), nil
}
