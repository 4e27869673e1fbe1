package netgate

import (
	"context"
	"net/netip"
	"slices"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// hubRefusal refuses a connection to the hub. The hub controls every lane, so no
// setting can allow it.
var hubRefusal = forbidden("its address is the hub's, which no lane may reach", "move the hub off that port, with laneward serve --port")

// isHub reports whether dialling port at one of addrs could reach the hub. It does not
// detect a proxy or port forward that the lane may use and that leads to the hub.
func (g *Gate) isHub(addrs []netip.Addr, port uint16) bool {
	local := func(a netip.Addr) bool { return a.IsLoopback() || a.Unmap().IsUnspecified() }
	return slices.ContainsFunc(addrs, local) && port == g.opts.HubPort()
}

// mapsToHub is isHub for the address of a map_hosts entry. An address that cannot be
// parsed counts as the hub's.
func (g *Gate) mapsToHub(ctx context.Context, mapped string) bool {
	to, err := rule.ParseTarget(mapped)
	if err != nil {
		return true
	}
	return to.Port == g.opts.HubPort() && g.isHub(g.lookup(ctx, to.Host, dialTimeout), to.Port)
}
