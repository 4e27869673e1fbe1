package netgate

import (
	"net/netip"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// The kernel refuses a direct connection to a port that is not allowed, and the gate
// would not hear of it. So after each look-up the gate watches for one, in order to log
// it with the entry that allows it. It cannot watch for good, because a port that it
// holds is lost to a server of the lane's that listens on every address.

const (
	// watchTime ends before a client's second try, which is then refused as usual.
	watchTime  = 900 * time.Millisecond
	maxWatches = 4 // in one container at once
)

// usualPorts are those that a watch can name: of git and ssh, mail, directories,
// databases, caches and queues. The usual ports of development servers are left out.
var usualPorts = []uint16{
	22, 2222, 7999, 9418, 29418, 25, 465, 587, 389, 636,
	1433, 1521, 3306, 5432, 5433, 6432, 6543, 26257, 27017, 9200, 6379, 6380, 11211, 5671, 5672, 9092,
}

// Sensors notice the connections in a container that no listener takes.
// sandbox.Sandbox documents the methods.
type Sensors interface {
	SenseConnections(address string) (stop func() (sensed bool), err error)
	SenseRefusals() (stop func() (sensed bool), err error)
}

// A watch holds the sensors of one virtualHost, as the functions that stop them.
type watch struct {
	timer    *time.Timer
	byPort   map[uint16]func() bool
	refusals func() bool
}

// startWatch watches for a connection to a port of host that is not allowed. The caller
// holds a.mu.
func (a *attachment) startWatch(host *virtualHost) {
	sensors := a.inside.Sensors
	if sensors == nil || a.watches[host] != nil || len(a.watches) == maxWatches || a.ctx.Err() != nil {
		return
	}
	refusals, err := sensors.SenseRefusals()
	if err != nil {
		return // only the advice is lost
	}
	w := &watch{byPort: map[uint16]func() bool{}, refusals: refusals}
	// A client that looks the name up for each request should not wait for these each time.
	if time.Since(host.portsWatched) > watchTime {
		host.portsWatched = time.Now()
		for _, port := range usualPorts {
			// This fails for a port that is allowed, or that the lane has a server on.
			if stop, err := sensors.SenseConnections(netip.AddrPortFrom(host.addr, port).String()); err == nil {
				w.byPort[port] = stop
			}
		}
	}
	w.timer = time.AfterFunc(watchTime, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if a.watches[host] == w {
			a.endWatch(host, false)
		}
	})
	a.watches[host] = w
}

// noteConnection ends the watch on a host that has got a connection to an allowed port.
func (a *attachment) noteConnection(host *virtualHost) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.endWatch(host, true)
}

// endWatches ends every watch. The caller holds a.mu.
func (a *attachment) endWatches() {
	for host := range a.watches {
		a.endWatch(host, false)
	}
}

// endWatch stops the sensors of host, if it has any, and logs what they noticed. If the
// look-up has led to an allowed port, a refusal with no known port was of something else.
// The caller holds a.mu.
func (a *attachment) endWatch(host *virtualHost, reachedAllowedPort bool) {
	w := a.watches[host]
	if w == nil {
		return
	}
	delete(a.watches, host)
	w.timer.Stop()
	var tried []uint16
	for port, stop := range w.byPort {
		if stop() {
			tried = append(tried, port)
		}
	}
	wasRefused := w.refusals()
	if a.ctx.Err() != nil {
		return // the log may be closed
	}
	slices.Sort(tried)
	for _, port := range tried {
		t := rule.Target{Host: host.name, Port: port}
		if perm := a.currentPolicy().permissionFor(t, a.inside.IsAgent); !perm.allowed() {
			a.log.refused(t, a.unlisted(perm))
		}
	}
	if wasRefused && len(tried) == 0 && !reachedAllowedPort {
		const reason = "a connection was refused just after the look-up, probably to a port of it that is not in allowed_domains"
		a.log.refused(rule.Target{Host: host.name}, forbidden(reason, a.allowCommand(host.name+":PORT")))
	}
}
