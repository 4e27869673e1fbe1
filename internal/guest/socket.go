package guest

import (
	"errors"
	"fmt"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
)

// socketArgs turns an address into the arguments of socket and of bind or connect.
func socketArgs(at control.Address) (family, kind int, address unix.Sockaddr, err error) {
	switch at.Network {
	case "unix":
		return unix.AF_UNIX, unix.SOCK_STREAM, &unix.SockaddrUnix{Name: at.Address}, nil
	case "tcp":
		kind = unix.SOCK_STREAM
	case "udp":
		kind = unix.SOCK_DGRAM
	default:
		return 0, 0, nil, fmt.Errorf("unknown network %q", at.Network)
	}
	ip, err := netip.ParseAddrPort(at.Address)
	if err != nil || !ip.Addr().IsLoopback() {
		return 0, 0, nil, fmt.Errorf("%q is not a loopback address and port", at.Address)
	}
	if ip.Addr().Is4() {
		return unix.AF_INET, kind, &unix.SockaddrInet4{Addr: ip.Addr().As4(), Port: int(ip.Port())}, nil
	}
	return unix.AF_INET6, kind, &unix.SockaddrInet6{Addr: ip.Addr().As16(), Port: int(ip.Port())}, nil
}

func listen(at control.Address) ([]*os.File, error) {
	family, kind, address, err := socketArgs(at)
	if err != nil {
		return nil, err
	}
	socket, err := bind(family, kind, address)
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", at.Address, err)
	}
	return []*os.File{socket}, nil
}

func bind(family, kind int, address unix.Sockaddr) (*os.File, error) {
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if kind == unix.SOCK_STREAM {
		// Without this, the port's closed connections would block it for a minute.
		err = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	}
	if err == nil {
		err = unix.Bind(fd, address)
	}
	if err == nil && kind != unix.SOCK_DGRAM {
		err = unix.Listen(fd, unix.SOMAXCONN)
	}
	if err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "listener"), nil
}

// dial only begins to connect. The host does the waiting, since a server with a
// full backlog would otherwise hold up every other request.
func dial(to control.Address) ([]*os.File, error) {
	family, kind, address, err := socketArgs(to)
	if err != nil {
		return nil, err
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Connect(fd, address); err != nil && !errors.Is(err, unix.EINPROGRESS) {
		unix.Close(fd)
		return nil, err
	}
	return []*os.File{os.NewFile(uintptr(fd), "connection")}, nil
}
