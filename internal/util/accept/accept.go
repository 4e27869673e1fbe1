// Package accept keeps a server's loop going through errors that pass, such as
// a moment without a free descriptor. Wrap a socket, and treat any error that
// it still returns as the end.
package accept

import (
	"errors"
	"net"
	"slices"
	"syscall"
	"time"
)

// pause is how long to wait before trying again. Closing the socket is noticed after it.
const pause = 10 * time.Millisecond

// passing are the errors that say nothing against the socket itself.
var passing = []syscall.Errno{
	// This process or the machine is short of something.
	syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM,
	// One peer has failed.
	syscall.ECONNABORTED, syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.EPROTO,
	syscall.ENETDOWN, syscall.ENETUNREACH, syscall.EHOSTDOWN, syscall.EHOSTUNREACH,
}

func passes(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(passing, errno)
}

// Listener returns l with an Accept that waits out the errors that pass.
// Clients wait in the backlog meanwhile.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if !passes(err) {
			return conn, err
		}
		time.Sleep(pause)
	}
}

// Packets returns conn with a ReadFrom that waits out the errors that pass.
func Packets(conn net.PacketConn) net.PacketConn { return packets{conn} }

type packets struct{ net.PacketConn }

func (c packets) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		n, from, err := c.PacketConn.ReadFrom(p)
		if !passes(err) {
			return n, from, err
		}
		time.Sleep(pause)
	}
}
