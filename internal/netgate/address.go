package netgate

import (
	"net"
	"net/netip"
	"slices"
)

var (
	// reserved lists the IPv4 ranges that do not lead to the internet, apart from those
	// that netip already classifies.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this host
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT and VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform services
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),    // test networks
		netip.MustParsePrefix("240.0.0.0/4"),      // unassigned
	}
	global6   = netip.MustParsePrefix("2000::/3")
	teredo    = netip.MustParsePrefix("2001::/32")
	sixToFour = netip.MustParsePrefix("2002::/16")
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
)

// isPrivate reports whether a leads to the host or to a private network, even when it
// is an IPv4 address wrapped in an IPv6 one. own lists the host's addresses.
//
// It does not detect a neighbour that has a public address, or a router that forwards
// to the host.
func isPrivate(a netip.Addr, own []net.Addr) bool {
	a = a.Unmap().WithZone("")
	for _, o := range own {
		if n, ok := o.(*net.IPNet); ok && n.IP.Equal(a.AsSlice()) {
			return true
		}
	}
	b := a.As16()
	switch {
	case nat64.Contains(a):
		return isPrivate(netip.AddrFrom4([4]byte(b[12:])), own)
	case sixToFour.Contains(a):
		return isPrivate(netip.AddrFrom4([4]byte(b[2:6])), own)
	case a.Is6():
		return !global6.Contains(a) || teredo.Contains(a)
	}
	return !a.IsGlobalUnicast() || a.IsPrivate() ||
		slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(a) })
}
