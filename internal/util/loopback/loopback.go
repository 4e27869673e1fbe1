// Package loopback opens TCP ports on 127.0.0.1 that only this process's account can
// use. Call Listen.
//
// Every account on a host can connect to a loopback port. The listener therefore asks
// the kernel who owns the other end of each connection, and closes it unless that is
// this process's account or root. Root can become any account, so refusing it would
// protect nothing, and some port forwarders connect as root on the person's behalf.
//
// It cannot see who is behind a relay: anyone who can use a proxy or an ssh -L that
// the person runs counts as the person.
package loopback

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/fault"
)

// maxAttempts is how many ports Listen tries when it may choose one.
const maxAttempts = 10

// Listen listens on 127.0.0.1 at port, or at a free port if port is 0.
//
// It also reserves the same port on ::1. Clients try that address first for the name
// localhost, and must not find another account's server there.
func Listen(port int) (net.Listener, error) {
	for attempt := 1; ; attempt++ {
		l, err := listen(port)
		if port != 0 || attempt == maxAttempts || !errors.Is(err, unix.EADDRINUSE) {
			return l, err
		}
	}
}

func listen(port int) (net.Listener, error) {
	tcp, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return nil, err
	}
	address := addressOf(tcp.Addr())

	// Check that the kernel reports owners at all. If not, every client would be refused
	// with no explanation.
	if _, err := socketOwner(address, netip.AddrPortFrom(netip.IPv4Unspecified(), 0)); err != nil {
		tcp.Close()
		return nil, fault.Input("the kernel does not say which account owns a socket, so %s cannot be kept to yours: %w", address, err).
			Hint("sudo modprobe tcp_diag")
	}

	reserved, err := reserveIPv6(address.Port())
	if err != nil {
		tcp.Close()
		return nil, err
	}
	return &listener{Listener: tcp, reserved: reserved, uid: os.Geteuid()}, nil
}

// reserveIPv6 binds a port of ::1 without listening, so that a client is refused there
// and tries 127.0.0.1 next. It returns nil on a host that has no ::1.
func reserveIPv6(port uint16) (*os.File, error) {
	fd, err := unix.Socket(unix.AF_INET6, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if errors.Is(err, unix.EAFNOSUPPORT) {
		return nil, nil
	}
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	socket := os.NewFile(uintptr(fd), "reserved port")

	err = unix.Bind(fd, &unix.SockaddrInet6{Addr: netip.IPv6Loopback().As16(), Port: int(port)})
	if err == nil {
		return socket, nil
	}
	socket.Close()
	if errors.Is(err, unix.EADDRNOTAVAIL) {
		return nil, nil
	}
	return nil, fmt.Errorf("[::1]:%d, which the name localhost also leads to: %w", port, err)
}

type listener struct {
	net.Listener
	reserved *os.File // nil without IPv6
	uid      int
}

// Accept returns the next connection from this account or root. It closes any other
// without reading or writing.
func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.admits(conn) {
			return conn, nil
		}
		conn.Close()
	}
}

func (l *listener) admits(conn net.Conn) bool {
	uid, err := socketOwner(addressOf(conn.RemoteAddr()), addressOf(conn.LocalAddr()))
	return err == nil && (uid == l.uid || uid == 0)
}

func (l *listener) Close() error {
	if l.reserved != nil {
		l.reserved.Close()
	}
	return l.Listener.Close()
}

// addressOf converts the address of a tcp4 socket.
func addressOf(address net.Addr) netip.AddrPort {
	at := address.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(at.Addr().Unmap(), at.Port())
}
