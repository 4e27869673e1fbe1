package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
)

// SenseConnections notices attempts to connect to a TCP address in the container, and
// lets none succeed. stop reports whether there was one. A client that tried is refused
// when it tries again, which the kernel does for it after a second.
func (s *Sandbox) SenseConnections(address string) (stop func() (sensed bool), err error) {
	files, err := s.guest.ask(control.Request{Listen: &control.Address{Network: "tcp", Address: address}}, fs.ModeSocket)
	if err != nil {
		return nil, err
	}
	return senseOn(files[0])
}

// senseOn makes a listening socket drop every packet, by asking for a higher TTL than
// packets are sent with. The kernel counts what a socket drops. stop closes the socket.
func senseOn(socket *os.File) (stop func() bool, err error) {
	withDescriptor(socket, func(fd int) { err = unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_MINTTL, 255) })
	if err != nil {
		socket.Close()
		return nil, err
	}
	return func() (sensed bool) {
		defer socket.Close()
		withDescriptor(socket, func(fd int) { sensed = droppedPackets(fd) > 0 })
		return sensed
	}, nil
}

// droppedPackets returns how many packets a socket has dropped, or 0 if that is unknown.
func droppedPackets(fd int) uint32 {
	var info [unix.SK_MEMINFO_VARS]uint32
	size := uint32(unsafe.Sizeof(info))
	_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_MEMINFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
	return info[unix.SK_MEMINFO_DROPS]
}

// SenseRefusals notices TCP connections in the container that the kernel refuses, though
// not where they were going. stop reports whether there was one, even if the container
// has ended since.
func (s *Sandbox) SenseRefusals() (stop func() (sensed bool), err error) {
	counters, err := os.Open(fmt.Sprintf("/proc/%d/net/snmp", s.guest.pid))
	if err != nil {
		return nil, err
	}
	before := failedConnections(counters)
	return func() bool {
		defer counters.Close()
		after := failedConnections(counters)
		return before != "" && after != "" && after != before
	}, nil
}

// failedConnections reads the counter AttemptFails, or "", from a file that has a line
// "Tcp: NAME..." and then a line "Tcp: VALUE...".
func failedConnections(counters io.ReaderAt) string {
	text, _ := io.ReadAll(io.NewSectionReader(counters, 0, 1<<20)) // what is missing counts as unknown
	column := -1
	for line := range strings.Lines(string(text)) {
		fields := strings.Fields(line)
		switch {
		case !strings.HasPrefix(line, "Tcp:"):
		case column < 0:
			column = slices.Index(fields, "AttemptFails")
		case column < len(fields):
			return fields[column]
		}
	}
	return ""
}
