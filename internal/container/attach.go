package container

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/shim/guard"
	"github.com/laneward/laneward/internal/util/loopback"
	"github.com/laneward/laneward/internal/util/relay"
)

// Ports are the sockets of a container. It has no network device, so they are
// its only way to the host, and the host's only way to it.
type Ports interface {
	Listen(network, address string) (net.Listener, error)
	ListenPacket(address string) (net.PacketConn, error)
	Dial(port uint16) (net.Conn, error)
	netgate.Sensors
}

// An Attachment starts to serve some of a container's ports.
type Attachment func(Ports) (Detach, error)

// Detach ends an Attachment. It is called once the container has ended.
type Detach func() error

// Detached makes a Detach of a function that cannot fail.
func Detached(stop func()) Detach {
	return func() error {
		stop()
		return nil
	}
}

// Gate attaches the proxy and the name server through which a container reaches the allowed hosts.
// Only a container that runs the agent reaches the agent's API. It alone has a meter for its turns there.
func Gate(gate *netgate.Gate, turns *meter.Meter) Attachment {
	return func(ports Ports) (Detach, error) {
		stop, err := gate.Attach(netgate.Inside{
			Proxy: layout.ProxyAddress, IsAgent: turns != nil, Meter: turns, Listen: ports.Listen, ListenPacket: ports.ListenPacket, Sensors: ports,
		})
		if err != nil {
			return nil, err
		}
		return Detached(stop), nil
	}
}

// GitGuard attaches the listener to which the git shim reports what it refuses,
// and writes each refusal to log. When the container is closed, it passes them to done.
func GitGuard(log io.Writer, done func([]lane.Refusal)) Attachment {
	return func(ports Ports) (Detach, error) {
		reports, err := ports.Listen("unix", layout.RefusalAddress)
		if err != nil {
			return nil, err
		}
		watch := guard.Watch(reports, log)
		return func() error {
			refusals, err := watch.Close()
			done(refusals)
			return err
		}, nil
	}
}

// Publish attaches a port on the host's loopback for each of the container's
// ports. It tells changed of them, and calls it with nil when they close.
//
// The kernel picks the host's ports. On the port of the person's own dev server,
// the lane's pages would get the data that the browser has stored for that origin.
func Publish(inside []uint16, changed func([]lane.Published) error) Attachment {
	return func(ports Ports) (Detach, error) {
		var published []lane.Published
		var stops []func()
		detach := func() error {
			for _, stop := range stops {
				stop()
			}
			return changed(nil)
		}
		for _, port := range inside {
			listener, err := loopback.Listen(0)
			if err != nil {
				return nil, errors.Join(err, detach())
			}
			stops = append(stops, relay.Serve(listener, func(context.Context) (net.Conn, error) { return ports.Dial(port) }))
			published = append(published, lane.Published{Port: port, URL: "http://" + listener.Addr().String()})
		}
		if err := changed(published); err != nil {
			return nil, errors.Join(err, detach())
		}
		return detach, nil
	}
}
