package netgate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

const proxyAddress = "127.0.0.1:3128"

// A fakeNamespace imitates a container's network namespace. It maps each address in it
// to an ephemeral loopback port of the test.
type fakeNamespace struct {
	mu        sync.Mutex
	listeners map[netip.AddrPort]string
	dns       string
	occupied  uint16 // a port that a server in the lane occupies, on every address
}

func newFakeNamespace() *fakeNamespace {
	return &fakeNamespace{listeners: make(map[netip.AddrPort]string)}
}

func (b *fakeNamespace) inside() Inside {
	return Inside{Proxy: proxyAddress, Listen: b.listen, ListenPacket: func(string) (net.PacketConn, error) {
		conn, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err == nil {
			b.dns = conn.LocalAddr().String()
		}
		return conn, err
	}}
}

func (b *fakeNamespace) listen(network, address string) (net.Listener, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	at := netip.MustParseAddrPort(address)
	if b.listeners[at] != "" || at.Port() == b.occupied {
		return nil, syscall.EADDRINUSE
	}
	l, err := net.Listen(network, "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	b.listeners[at] = l.Addr().String()
	return namespaceListener{l, sync.OnceFunc(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.listeners, at)
	})}, nil
}

type namespaceListener struct {
	net.Listener
	free func()
}

func (l namespaceListener) Close() error {
	l.free()
	return l.Listener.Close()
}

func (b *fakeNamespace) occupy(port uint16) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.occupied = port
}

// hostAddr returns the loopback address at which the test reaches address.
func (b *fakeNamespace) hostAddr(address string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.listeners[netip.MustParseAddrPort(address)]
}

func (b *fakeNamespace) count() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.listeners)
}

func (b *fakeNamespace) ports(addr netip.Addr) (ports []uint16) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for at := range b.listeners {
		if at.Addr() == addr {
			ports = append(ports, at.Port())
		}
	}
	slices.Sort(ports)
	return ports
}

// attach attaches the Gate to a new fakeNamespace.
func (r *fixture) attach() {
	var err error
	r.namespace = newFakeNamespace()
	inside := r.namespace.inside()
	inside.IsAgent = r.isAgent
	r.detach, err = r.Attach(inside)
	must(r.t, err)
	r.addr = r.namespace.hostAddr(proxyAddress)
}

// resolver returns Go's DNS client, set to ask the Gate over network, "udp" or "tcp".
func (r *fixture) resolver(network string) *net.Resolver {
	server := r.namespace.dns
	if network == "tcp" {
		server = r.namespace.hostAddr(dnsAddress)
	}
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server)
	}}
}

func (r *fixture) lookup(name string) netip.Addr {
	r.t.Helper()
	addrs, err := r.resolver("udp").LookupNetIP(r.t.Context(), "ip", name+".")
	if len(addrs) != 1 {
		r.t.Fatalf("look up %s: %v, %v", name, addrs, err)
	}
	return addrs[0]
}

// dialDirect connects as a client that ignores the proxy settings does.
func (r *fixture) dialDirect(name string, port uint16) clientConn {
	r.t.Helper()
	return r.dialAddr(r.namespace.hostAddr(netip.AddrPortFrom(r.lookup(name), port).String()))
}

// wantEcho checks that the connection leads to an echo server.
func (w clientConn) wantEcho() {
	w.t.Helper()
	fmt.Fprintln(w, "ping")
	if got, err := w.in.ReadString('\n'); got != "ping\n" {
		w.t.Errorf("no echo: %q, %v", got, err)
	}
}

// wantClosed checks that the Gate closes the connection.
func (w clientConn) wantClosed() {
	w.t.Helper()
	if _, err := io.Copy(io.Discard, w); errors.Is(err, os.ErrDeadlineExceeded) {
		w.t.Error("the connection is still open")
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}
