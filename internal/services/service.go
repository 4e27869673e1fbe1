// Package services runs what a lane needs beside its own container. A Service
// has a container of its own with no network, and the lane reaches it through
// Attach. PostgreSQL is the one kind so far; start with Databases.
package services

import (
	"context"
	"net"
	"sync"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/util/relay"
)

// Service is a server that belongs to one lane.
type Service interface {
	// Dial starts the server if it has to, and connects to it.
	Dial(context.Context) (net.Conn, error)
}

// Attach serves address in a container, and leads each connection to the service.
// If the service does not start, it calls failed once: the client sees only a closed connection.
func Attach(service Service, address string, failed func(error)) container.Attachment {
	return func(ports container.Ports) (container.Detach, error) {
		listener, err := ports.Listen("tcp", address)
		if err != nil {
			return nil, err
		}
		var once sync.Once
		stop := relay.Serve(listener, func(ctx context.Context) (net.Conn, error) {
			conn, err := service.Dial(ctx)
			if err != nil && ctx.Err() == nil {
				once.Do(func() { failed(err) })
			}
			return conn, err
		})
		return container.Detached(stop), nil
	}
}
