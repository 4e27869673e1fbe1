package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/util/accept"
	"github.com/laneward/laneward/internal/util/stall"
)

// Listen returns a listener inside the container's network namespace, on a
// loopback address and port ("tcp") or an abstract name ("unix"). Its Accept
// waits out a shortage of descriptors, so an error from it is permanent.
func (s *Sandbox) Listen(network, address string) (net.Listener, error) {
	at := control.Address{Network: network, Address: address}
	l, err := askForSocket(s.guest, control.Request{Listen: &at}, at, net.FileListener, net.Listener.Addr)
	if err != nil {
		return nil, err
	}
	return accept.Listener(l), nil
}

// ListenPacket is Listen for UDP.
func (s *Sandbox) ListenPacket(address string) (net.PacketConn, error) {
	at := control.Address{Network: "udp", Address: address}
	return askForSocket(s.guest, control.Request{Listen: &at}, at, net.FilePacketConn, net.PacketConn.LocalAddr)
}

// Dial connects to a TCP port on the container's loopback, IPv4 or else IPv6.
func (s *Sandbox) Dial(port uint16) (net.Conn, error) { return s.guest.dial(port) }

// DialService is Dial for a service's container, whose guest listens on socket.
// It returns ErrNotRunning if no guest does.
func DialService(socket string, port uint16) (net.Conn, error) {
	conn, err := DialNoFollow("unixpacket", socket)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EMFILE) {
		return nil, err // the guest is busy, or we are
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRunning, err)
	}
	defer conn.Close()
	return (&guestConn{conn: conn}).dial(port)
}

func (g *guestConn) dial(port uint16) (net.Conn, error) {
	var first error
	for _, host := range []string{"127.0.0.1", "::1"} {
		to := control.Address{Network: "tcp", Address: net.JoinHostPort(host, strconv.Itoa(int(port)))}
		conn, err := askForSocket(g, control.Request{Dial: &to}, to, awaitConnected, net.Conn.RemoteAddr)
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, fmt.Errorf("connect to port %d in the sandbox: %w", port, first)
}

// askForSocket asks the guest for a socket, and takes it only if the kernel agrees
// that it is of the network and at the address that were asked for.
func askForSocket[S interface{ Close() error }](g *guestConn, request control.Request, want control.Address,
	open func(*os.File) (S, error), address func(S) net.Addr,
) (none S, _ error) {
	files, err := g.ask(request, fs.ModeSocket)
	if err != nil {
		return none, err
	}
	defer files[0].Close()
	socket, err := open(files[0])
	if err != nil {
		return none, err
	}
	if got := address(socket); got == nil || got.Network() != want.Network || got.String() != want.Address {
		socket.Close()
		return none, errors.New("guest: it sent another socket than was asked for")
	}
	return socket, nil
}

// awaitConnected waits for the connection that the guest began.
func awaitConnected(socket *os.File) (net.Conn, error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	clearDeadline := stall.Deadline(socket, guestTimeout)
	defer clearDeadline()
	waitErr := raw.Write(func(fd uintptr) bool {
		var errno int
		errno, err = unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_ERROR)
		if errno != 0 {
			err = unix.Errno(errno)
		}
		_, notConnected := unix.Getpeername(int(fd))
		return err != nil || notConnected == nil
	})
	if err := cmp.Or(waitErr, err); err != nil {
		return nil, err
	}
	return net.FileConn(socket)
}
