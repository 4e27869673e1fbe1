package netgate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/netgate/rule"
)

const (
	dnsAddress = "127.0.0.1:53"
	maxNames   = 256
)

// virtualRange is the pool of loopback addresses that DNS gives to allowed names. It
// avoids the low addresses, such as 127.0.0.2, that people pick by hand.
var virtualRange = netip.MustParsePrefix("127.128.0.0/10")

// Inside opens sockets in a container's network namespace.
type Inside struct {
	Proxy        string       // the address in the container's HTTP_PROXY and HTTPS_PROXY
	IsAgent      bool         // the container runs the agent, so it may reach the agent's API and use its key
	Meter        *meter.Meter // counts the agent's turns; it may be nil
	Listen       func(network, address string) (net.Listener, error)
	ListenPacket func(address string) (net.PacketConn, error)
	Sensors      Sensors // if nil, a connection to a port that is not allowed goes unlogged
}

// An attachment holds the sockets that a Gate serves inside one container.
type attachment struct {
	*Gate
	inside         Inside
	ctx            context.Context // cancelled at detach, which closes the sockets
	refusedLookups refusedLookups
	metered        sync.WaitGroup // the calls that the meter has yet to settle

	mu       sync.Mutex
	hosts    []*virtualHost // ordered by look-up, the most recent last
	lastAddr netip.Addr     // the address that was given out last
	watches  map[*virtualHost]*watch
}

// A virtualHost is the loopback address that an allowed name has in the container.
// Each name has its own listeners, so the gate can tell where a client that ignores
// the proxy wants to go.
type virtualHost struct {
	name      string
	addr      netip.Addr
	listeners map[uint16]net.Listener // nil for a port that could not be opened
	// portsWatched is when a watch last opened the usualPorts.
	portsWatched time.Time
}

// Attach opens the proxy and the DNS server inside a container, and later a listener
// at each address that DNS gives out. Calling detach, or closing the Gate, closes
// these sockets and their connections, and makes the Meter's Reading final. All containers
// share the Gate's limits.
func (g *Gate) Attach(inside Inside) (detach func(), err error) {
	ctx, cancel := context.WithCancel(g.ctx)
	a := &attachment{Gate: g, inside: inside, ctx: ctx, lastAddr: virtualRange.Addr(), watches: map[*virtualHost]*watch{}}
	g.mu.Lock()
	g.attached[a] = true
	g.mu.Unlock()
	detach = func() {
		a.mu.Lock()
		a.endWatches()
		cancel()
		a.mu.Unlock()
		a.metered.Wait()
		g.mu.Lock()
		delete(g.attached, a)
		g.mu.Unlock()
	}
	if err := a.start(); err != nil {
		detach()
		return nil, fmt.Errorf("open the gate: %w", err)
	}
	return detach, nil
}

// beginMetered registers a call that detach must wait for, and returns false if the
// container is detached. After true, the caller must call a.metered.Done.
func (a *attachment) beginMetered() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return false
	}
	a.metered.Add(1)
	return true
}

func (a *attachment) start() error {
	if a.ctx.Err() != nil {
		return errors.New("it is closed")
	}
	proxy, err := a.inside.Listen("tcp", a.inside.Proxy)
	if err != nil {
		return err
	}
	a.serveProxy(proxy)
	streams, err := a.inside.Listen("tcp", dnsAddress)
	if err != nil {
		return err
	}
	a.serveEach(streams, a.serveDNSStream)
	packets, err := a.inside.ListenPacket(dnsAddress)
	if err != nil {
		return err
	}
	a.goServe(a.ctx, packets, func() { a.serveDNSPackets(packets) })
	return nil
}

// serveEach accepts connections from l in the background, and calls serve for each in
// a new goroutine.
func (a *attachment) serveEach(l net.Listener, serve func(*client)) {
	a.goServe(a.ctx, l, func() {
		limited := limitedListener{Listener: l, in: a}
		for {
			c, err := limited.accept()
			if err != nil {
				return
			}
			a.active.Go(func() { serve(c) })
		}
	})
}

// virtualAddr returns the address at which the container reaches an allowed name. Once
// maxNames names have one, the name that was looked up longest ago loses its address.
func (a *attachment) virtualAddr(name string) netip.Addr {
	a.mu.Lock()
	defer a.mu.Unlock()
	var host *virtualHost
	if i := slices.IndexFunc(a.hosts, func(host *virtualHost) bool { return host.name == name }); i >= 0 {
		host = a.hosts[i]
		a.hosts = slices.Delete(a.hosts, i, i+1)
	} else {
		a.lastAddr = a.lastAddr.Next()
		if !virtualRange.Contains(a.lastAddr) {
			a.lastAddr = virtualRange.Addr().Next()
		}
		host = &virtualHost{name: name, addr: a.lastAddr, listeners: make(map[uint16]net.Listener)}
	}
	if len(a.hosts) == maxNames {
		a.hosts[0].closeExcept(nil) // closes all its listeners
		a.hosts = slices.Delete(a.hosts, 0, 1)
	}
	a.hosts = append(a.hosts, host)
	a.syncListeners(host)
	a.startWatch(host)
	return host.addr
}

// applyPolicy opens and closes listeners to match a new policy. It cannot wait for the
// next look-up, because clients may have cached their addresses.
func (a *attachment) applyPolicy() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.endWatches() // one may hold a port that is now allowed
	for _, host := range a.hosts {
		a.syncListeners(host)
	}
}

// syncListeners gives host a listener on each of its allowed ports, and on no other.
// The caller holds a.mu.
func (a *attachment) syncListeners(host *virtualHost) {
	ports := a.currentPolicy().ports(host.name, a.inside.IsAgent)
	host.closeExcept(ports)
	for _, port := range ports {
		l, tried := host.listeners[port]
		if l != nil || a.ctx.Err() != nil {
			continue
		}
		t := rule.Target{Host: host.name, Port: port}
		l, err := a.inside.Listen("tcp", netip.AddrPortFrom(host.addr, port).String())
		if err != nil {
			host.listeners[port] = nil
			if !tried {
				a.log.refused(t, unreachable("only the proxy leads there, since the port cannot be opened in the lane; a server of its own may hold it"))
			}
			continue
		}
		host.listeners[port] = l
		a.serveEach(l, func(c *client) {
			a.noteConnection(host)
			a.serveDirect(c, t)
		})
	}
}

// closeExcept closes the listener of every port that is not in ports.
func (h *virtualHost) closeExcept(ports []uint16) {
	for port, l := range h.listeners {
		if slices.Contains(ports, port) {
			continue
		}
		delete(h.listeners, port)
		if l != nil {
			l.Close()
		}
	}
}

// serveDirect serves a client that connected to a virtualHost and not to the proxy. It
// is handled like a CONNECT request for t, except that no HTTP reply is sent.
func (g *Gate) serveDirect(c *client, t rule.Target) {
	g.throttle()
	g.serveTunnel(c, t, func(refused *refusal) {
		if refused != nil {
			g.log.refused(t, refused)
		}
	})
}

// serveProxy answers HTTP and CONNECT requests on l until the container is detached.
func (a *attachment) serveProxy(l net.Listener) {
	a.goServe(a.ctx, l, func() {
		// The error is ignored: if the listener fails, the lane has no network, which is safe.
		_ = a.server.Serve(limitedListener{Listener: l, in: a, speaksHTTP: true})
	})
}
