// Package loopback opens TCP ports on 127.0.0.1 that serve one account.
//
// Every account on a host can connect to a loopback port. The listener that
// Listen returns asks the kernel who owns the other end of each connection, and
// hangs up unless that is the account of this process, or root. Root can become
// any account, so refusing it would protect nothing, and some port forwarders
// connect as root on the person's behalf.
//
// It does not see through a relay: whoever can use a proxy or an ssh -L that
// the person runs is taken for the person.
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

// maxPicks is how many ports Listen tries when it may choose.
const maxPicks = 10

// Listen listens on 127.0.0.1 at port, or at a free one if port is 0.
//
// It also keeps that port of ::1 from everyone else. Clients try that address
// first for the name localhost, and must not find another account there.
func Listen(port int) (net.Listener, error) {
	for pick := 1; ; pick++ {
		l, err := listen(port)
		if port != 0 || pick == maxPicks || !errors.Is(err, unix.EADDRINUSE) {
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

	// A kernel that cannot answer would have every client refused, with no word of why.
	if _, err := owner(address, netip.AddrPortFrom(netip.IPv4Unspecified(), 0)); err != nil {
		tcp.Close()
		return nil, fault.Input("the kernel does not say which account owns a socket, so %s cannot be kept to yours: %w", address, err).
			Hint("sudo modprobe tcp_diag")
	}

	reserved, err := reserveIPv6(address.Port())
	if err != nil {
		tcp.Close()
		return nil, err
	}
	return &listener{Listener: tcp, reserved: reserved, account: os.Geteuid()}, nil
}

// reserveIPv6 binds a port of ::1 and does not listen, so a client is refused
// there and goes on to 127.0.0.1. It returns nil on a host without that address.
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
	account  int
}

// Accept returns the next connection that is the account's own. Nothing is read
// from any other, or written to it.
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
	uid, err := owner(addressOf(conn.RemoteAddr()), addressOf(conn.LocalAddr()))
	return err == nil && (uid == l.account || uid == 0)
}

func (l *listener) Close() error {
	if l.reserved != nil {
		l.reserved.Close()
	}
	return l.Listener.Close()
}

// addressOf takes an address of a tcp4 socket.
func addressOf(address net.Addr) netip.AddrPort {
	at := address.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(at.Addr().Unmap(), at.Port())
}
