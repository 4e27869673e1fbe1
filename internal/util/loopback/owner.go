package loopback

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// The messages of sock_diag(7), as linux/inet_diag.h lays them out.
type (
	socketID struct {
		LocalPort, RemotePort [2]byte // big-endian
		Local, Remote         [16]byte
		Interface             uint32
		Cookie                [2]uint32
	}
	diagRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]uint8
		States           uint32
		ID               socketID
	}
	diagReply struct {
		Header     unix.NlMsghdr
		_          [4]uint8
		ID         socketID
		_          [3]uint32
		UID, Inode uint32
	}
)

const (
	loopbackInterface = 1 // in every network namespace
	allStates         = ^uint32(0)
	noCookie          = ^uint32(0)
)

var errNoOwner = errors.New("no process holds that socket")

// socketOwner returns the uid that created the TCP socket at local that is connected
// to remote, or that listens if remote is 0.0.0.0:0. Both must be IPv4 addresses. They
// also match an IPv6 socket that uses their IPv4-mapped forms.
func socketOwner(local, remote netip.AddrPort) (int, error) {
	id := socketID{Interface: loopbackInterface, Cookie: [2]uint32{noCookie, noCookie}}
	binary.BigEndian.PutUint16(id.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(id.RemotePort[:], remote.Port())
	copy(id.Local[:], local.Addr().AsSlice())
	copy(id.Remote[:], remote.Addr().AsSlice())

	found, err := lookUp(id)
	if err != nil {
		return 0, err
	}
	// If the connection has gone, the kernel returns the socket that listens on its port
	// instead.
	if found.ID.RemotePort != id.RemotePort {
		return 0, errNoOwner
	}
	// A socket that was closed lingers with no inode, and may be reported as root's.
	if found.Inode == 0 {
		return 0, errNoOwner
	}
	return int(found.UID), nil
}

// lookUp asks the kernel about one socket.
func lookUp(id socketID) (*diagReply, error) {
	request := diagRequest{Family: unix.AF_INET, Protocol: unix.IPPROTO_TCP, States: allStates, ID: id}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	message, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return nil, err
	}

	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, os.NewSyscallError("socket", err)
	}
	defer unix.Close(fd)
	if err := unix.Sendto(fd, message, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return nil, os.NewSyscallError("sendto", err)
	}
	// The kernel answers during sendto, so there is no need to wait.
	answer := make([]byte, 1024)
	n, _, err := unix.Recvfrom(fd, answer, unix.MSG_DONTWAIT)
	if err != nil {
		return nil, os.NewSyscallError("recvfrom", err)
	}

	var reply diagReply
	_, err = binary.Decode(answer[:n], binary.NativeEndian, &reply)
	if err != nil || reply.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
		return nil, errNoOwner // the answer is an error message
	}
	return &reply, nil
}
