package netgate

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"

	"github.com/laneward/laneward/internal/netgate/rule"
)

const (
	maxHelloBytes = 64 << 10
	fixSendHello  = "have the client send a TLS hello for the host that it connects to"
)

var unreadableHello = forbidden("the TLS hello cannot be read", fixSendHello)

// checkFirstBytes reads the start of a tunnel, and refuses a TLS hello for any name
// but the route's. An allowed name therefore gives no access to other sites at the
// same address. Other protocols, and a hello with no name, pass only if the allowlist
// entry has a port.
//
// It cannot see inside TLS (a different Host header, an encrypted hello), and does not
// check TLS that starts later in the stream.
func (g *Gate) checkFirstBytes(untrusted io.Reader, rt route) *refusal {
	first := make([]byte, 1)
	if _, err := io.ReadFull(untrusted, first); err != nil {
		return nil // the client closed without sending anything
	}
	entryWithPort := rt.target.String()
	if !startsTLSRecord(first[0]) {
		if rt.anyProtocol() {
			return nil
		}
		return g.notAllowed("the tunnel does not carry TLS", entryWithPort)
	}

	name, err := serverName(io.MultiReader(bytes.NewReader(first), untrusted))
	if err != nil {
		return unreadableHello
	}
	if name == "" {
		if _, err := netip.ParseAddr(rt.target.Host); err == nil || rt.anyProtocol() {
			return nil
		}
		return g.notAllowed("the TLS hello names no host", entryWithPort)
	}
	return checkServerName(name, rt.target)
}

// checkServerName refuses the name in a TLS hello unless it is t's.
func checkServerName(untrustedName string, t rule.Target) *refusal {
	name, err := rule.Host(untrustedName)
	if err != nil {
		return forbidden("the TLS hello has an invalid name", fixSendHello)
	}
	if name != t.Host {
		return forbidden("the TLS hello is for "+name, fixSendHello)
	}
	return nil
}

// startsTLSRecord reports whether first is the type byte of a TLS record. It accepts
// every type, not only a handshake, because servers skip some records before the
// hello.
func startsTLSRecord(first byte) bool { return 20 <= first && first <= 23 }

// errHelloRead aborts the handshake once the hello has been parsed.
var errHelloRead = errors.New("hello read")

// serverName returns the name in the TLS hello at the start of untrusted, or "" if the
// hello has none. It lets crypto/tls parse the hello, and stops it before it answers.
func serverName(untrusted io.Reader) (name string, err error) {
	config := &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		name = hello.ServerName
		return nil, errHelloRead
	}}
	err = tls.Server(readOnlyConn{r: io.LimitReader(untrusted, maxHelloBytes)}, config).Handshake()
	if !errors.Is(err, errHelloRead) {
		return "", err
	}
	return name, nil
}

// A readOnlyConn implements only the methods of net.Conn that parsing a hello calls.
type readOnlyConn struct {
	net.Conn
	r io.Reader
}

func (c readOnlyConn) Read(p []byte) (int, error) { return c.r.Read(p) }
func (readOnlyConn) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
