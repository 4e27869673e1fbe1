package netgate

import (
	"encoding/binary"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/accept"
)

const (
	maxQueryBytes = 4096
	ttlSeconds    = 5
	laneHostname  = "lane" // every container's hostname
)

// serveDNSPackets serves DNS over UDP until conn is closed.
func (a *attachment) serveDNSPackets(conn net.PacketConn) {
	conn = accept.Packets(conn)
	query := make([]byte, maxQueryBytes)
	for {
		n, from, err := conn.ReadFrom(query)
		if err != nil {
			return
		}
		if reply := answer(query[:n], a.resolve); reply != nil {
			_, _ = conn.WriteTo(reply, from) // a client that misses it asks again
		}
	}
}

// serveDNSStream serves DNS over TCP, where each message starts with its length.
func (a *attachment) serveDNSStream(c *client) {
	defer c.Close()
	for {
		_ = c.SetDeadline(time.Now().Add(headerTimeout))
		var size uint16
		if binary.Read(c, binary.BigEndian, &size) != nil || size > maxQueryBytes {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(c, query); err != nil {
			return
		}
		reply := answer(query, a.resolve)
		if reply == nil {
			return
		}
		length := binary.BigEndian.AppendUint16(nil, uint16(len(reply)))
		if _, err := c.Write(append(length, reply...)); err != nil {
			return
		}
	}
}

// A resolver answers one DNS question. addr is the zero value if the name has no
// address of that type, and exists is false if there is no such name.
type resolver func(untrustedName string, kind dnsmessage.Type) (addr netip.Addr, exists bool)

// answer returns the reply to a DNS message, or nil if it is not a query.
func answer(untrusted []byte, resolve resolver) []byte {
	var parser dnsmessage.Parser
	header, err := parser.Start(untrusted)
	if err != nil || header.Response {
		return nil
	}
	reply := dnsmessage.Message{Header: dnsmessage.Header{
		ID: header.ID, OpCode: header.OpCode, RecursionDesired: header.RecursionDesired,
		Response: true, Authoritative: true, RecursionAvailable: true,
	}}
	q, err := parser.Question()
	switch {
	case err != nil:
		reply.RCode = dnsmessage.RCodeFormatError
	case header.OpCode != 0 || q.Class != dnsmessage.ClassINET:
		reply.Questions = []dnsmessage.Question{q}
		reply.RCode = dnsmessage.RCodeNotImplemented
	default:
		reply.Questions = []dnsmessage.Question{q}
		addr, exists := resolve(q.Name.String(), q.Type)
		answerHeader := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class, TTL: ttlSeconds}
		switch {
		case !exists:
			reply.RCode = dnsmessage.RCodeNameError
		case addr.Is4():
			reply.Answers = []dnsmessage.Resource{{Header: answerHeader, Body: &dnsmessage.AResource{A: addr.As4()}}}
		case addr.Is6():
			reply.Answers = []dnsmessage.Resource{{Header: answerHeader, Body: &dnsmessage.AAAAResource{AAAA: addr.As16()}}}
		}
	}
	packed, _ := reply.Pack() // cannot fail: the question was parsed from a valid message
	return packed
}

// resolve answers from the policy alone, so a lane's DNS question never leaves the
// host.
func (a *attachment) resolve(untrustedName string, kind dnsmessage.Type) (addr netip.Addr, exists bool) {
	name, err := rule.Host(untrustedName)
	if kind != dnsmessage.TypeA && kind != dnsmessage.TypeAAAA {
		// _service._tcp.example.test asks about example.test.
		for strings.HasPrefix(name, "_") && strings.Contains(name, ".") && err == nil {
			_, name, _ = strings.Cut(name, ".")
			name, err = rule.Host(name)
		}
	}
	switch {
	case err != nil:
		if a.refusedLookups.isNew("", kind, a.opts.Now()) {
			a.log.refused(rule.Target{}, malformed("a look-up of an invalid name"))
		}
		return addr, false
	case name == laneHostname || name == "localhost" || strings.HasSuffix(name, ".localhost"):
		return map[dnsmessage.Type]netip.Addr{
			dnsmessage.TypeA:    netip.AddrFrom4([4]byte{127, 0, 0, 1}),
			dnsmessage.TypeAAAA: netip.IPv6Loopback(),
		}[kind], true
	case slices.Contains(a.opts.Services, name):
		if kind == dnsmessage.TypeA {
			addr = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
		return addr, true
	case len(a.currentPolicy().ports(name, a.inside.IsAgent)) > 0:
		if kind == dnsmessage.TypeA {
			addr = a.virtualAddr(name)
		}
		return addr, true
	}
	reverse := strings.HasSuffix(name, ".in-addr.arpa") || strings.HasSuffix(name, ".ip6.arpa")
	if !reverse && a.refusedLookups.isNew(name, kind, a.opts.Now()) {
		perm := a.currentPolicy().permissionFor(rule.Target{Host: name, Port: 443}, a.inside.IsAgent)
		a.log.refused(rule.Target{Host: name}, a.unlisted(perm))
	}
	return addr, false
}

// refusedLookups remembers the most recent look-ups that were refused. Clients ask for
// a name's A and AAAA records together, and the pair should be logged once.
type refusedLookups struct {
	mu     sync.Mutex
	latest []refusedLookup
}

type refusedLookup struct {
	name string
	kind dnsmessage.Type
	at   time.Time
}

// isNew records a refused question and reports whether to log it. It returns false for
// the second question of an A and AAAA pair.
func (m *refusedLookups) isNew(name string, kind dnsmessage.Type, now time.Time) bool {
	const (
		remembered = 32
		pairWindow = 2 * time.Second // the longest gap between the questions of a pair
	)
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.latest, func(first refusedLookup) bool {
		return first.name == name && first.kind != kind && now.Sub(first.at) < pairWindow
	})
	if i >= 0 {
		m.latest = slices.Delete(m.latest, i, i+1)
		return false
	}
	m.latest = append(m.latest[max(0, len(m.latest)-remembered+1):], refusedLookup{name, kind, now})
	return true
}
