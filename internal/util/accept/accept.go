// Package accept keeps a server running through temporary errors, such as running out
// of file descriptors. Wrap a socket with Listener or Packets, and treat any error
// that it still returns as final.
package accept

import (
	"errors"
	"net"
	"slices"
	"syscall"
	"time"
)

// retryDelay is the wait before trying again. A socket that is closed meanwhile is
// noticed afterwards.
const retryDelay = 10 * time.Millisecond

// temporaryErrors are the errors after which the socket itself still works.
var temporaryErrors = []syscall.Errno{
	// This process or the machine is short of something.
	syscall.EMFILE, syscall.ENFILE, syscall.ENOBUFS, syscall.ENOMEM,
	// One peer has failed.
	syscall.ECONNABORTED, syscall.ECONNRESET, syscall.ECONNREFUSED, syscall.EPROTO,
	syscall.ENETDOWN, syscall.ENETUNREACH, syscall.EHOSTDOWN, syscall.EHOSTUNREACH,
}

func isTemporary(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && slices.Contains(temporaryErrors, errno)
}

// Listener wraps l so that Accept retries after a temporary error. Clients wait in the
// backlog meanwhile.
func Listener(l net.Listener) net.Listener { return listener{l} }

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if !isTemporary(err) {
			return conn, err
		}
		time.Sleep(retryDelay)
	}
}

// Packets wraps conn so that ReadFrom retries after a temporary error.
func Packets(conn net.PacketConn) net.PacketConn { return packets{conn} }

type packets struct{ net.PacketConn }

func (c packets) ReadFrom(p []byte) (int, net.Addr, error) {
	for {
		n, from, err := c.PacketConn.ReadFrom(p)
		if !isTemporary(err) {
			return n, from, err
		}
		time.Sleep(retryDelay)
	}
}
