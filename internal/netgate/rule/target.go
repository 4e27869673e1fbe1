package rule

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/laneward/laneward/internal/util/fault"
)

const (
	maxName  = 253
	maxLabel = 63
)

// toASCII is more lenient than idna.Lookup, which refuses the underscores and double
// hyphens that real host names have.
var toASCII = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// Host normalises a name or an IP address, so that entries and requests can be
// compared as strings. The result is printable ASCII and never starts with a dash, so
// it cannot be mistaken for a command-line option. Names that only look alike stay
// different.
func Host(host string) (string, error) {
	if host == "" {
		return "", errors.New("the name is empty")
	}
	if len(host) > 4*maxName {
		return "", errors.New("the name is too long")
	}
	bare := host
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		bare = host[1 : len(host)-1]
	}
	if addr, err := netip.ParseAddr(bare); err == nil && addr.Zone() == "" {
		return addr.Unmap().String(), nil
	}
	name, err := toASCII.ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	if err != nil || !utf8.ValidString(host) || len(name) > maxName || !hasValidLabels(name) {
		return "", errors.New("not a valid host name")
	}
	if endsInNumber(name) {
		return "", errors.New("an IPv4 address must be four decimal numbers")
	}
	return name, nil
}

func hasValidLabels(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > maxLabel || !consistsOf(label, "abcdefghijklmnopqrstuvwxyz0123456789_-") {
			return false
		}
	}
	return name[0] != '-'
}

// endsInNumber catches 127.1, 0x7f000001 and 2130706433, which the C library reads as addresses.
func endsInNumber(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if digits, isHex := strings.CutPrefix(last, "0x"); isHex {
		return consistsOf(digits, "0123456789abcdef")
	}
	return consistsOf(last, "0123456789")
}

func consistsOf(s, characters string) bool { return strings.TrimLeft(s, characters) == "" }

func isAddress(host string) bool {
	_, err := netip.ParseAddr(host)
	return err == nil
}

func parsePort(s string) (uint16, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("the port must be a number from 1 to 65535")
	}
	return uint16(port), nil
}

// Target is a normalised host and a port.
type Target struct {
	Host string
	Port uint16
}

// ParseTarget reads HOST:PORT. Its errors do not quote the input.
func ParseTarget(hostport string) (Target, error) {
	host, port, err := net.SplitHostPort(hostport)
	if err != nil {
		return Target{}, errors.New("not HOST:PORT")
	}
	var t Target
	if t.Host, err = Host(host); err != nil {
		return Target{}, err
	}
	if t.Port, err = parsePort(port); err != nil {
		return Target{}, err
	}
	return t, nil
}

func (t Target) String() string { return net.JoinHostPort(t.Host, strconv.Itoa(int(t.Port))) }

// Label names t as lists of blocked hosts do: a DNS look-up, whose port is zero, has none.
func (t Target) Label() string { return strings.TrimSuffix(t.String(), ":0") }

// Entry returns the entry that a person would write to allow t.
func (t Target) Entry() string {
	if t.isWeb() {
		return t.Host
	}
	return t.String()
}

func (t Target) isWeb() bool { return t.Port == 80 || t.Port == 443 }

// Mapping makes the gate dial To when a lane asks for From. Both are a normalised
// HOST:PORT.
type Mapping struct{ From, To string }

// ParseMapping reads NAME:PORT=ADDRESS:PORT.
func ParseMapping(s string) (Mapping, error) {
	name, address, _ := strings.Cut(s, "=")
	from, err := ParseTarget(strings.TrimSpace(name))
	if err != nil {
		return Mapping{}, badMapping(s, "before", err)
	}
	to, err := ParseTarget(strings.TrimSpace(address))
	if err != nil {
		return Mapping{}, badMapping(s, "after", err)
	}
	return Mapping{From: from.String(), To: to.String()}, nil
}

func badMapping(s, side string, err error) error {
	return fault.Input("host mapping %.120q: %s the =: %w", s, side, err).
		Hint("write NAME:PORT=ADDRESS:PORT, as in api.example.test:443=127.0.0.1:8443")
}

func (m Mapping) String() string { return fmt.Sprintf("%s=%s", m.From, m.To) }
