package sandbox

import (
	"errors"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
)

// withFakeGuest returns a Sandbox, and a function that queues its guest's next reply.
func withFakeGuest(t *testing.T) (*Sandbox, func(*os.File)) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	host, guest := os.NewFile(uintptr(pair[0]), "host"), os.NewFile(uintptr(pair[1]), "guest")
	conn, err := net.FileConn(host)
	if err := errors.Join(err, host.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(); guest.Close() })
	return &Sandbox{guest: &guestConn{conn: conn.(*net.UnixConn)}}, func(f *os.File) {
		if err := control.Send(guest, control.Reply{}, f); err != nil {
			t.Fatal(err)
		}
	}
}

func loopbackListener(t *testing.T) (*os.File, string) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	f, err := l.File()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f, l.Addr().String()
}

func TestOnlyTheSocketThatWasAskedForIsTaken(t *testing.T) {
	s, reply := withFakeGuest(t)
	socket, address := loopbackListener(t)
	file, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	reply(file)
	if _, err := s.Listen("tcp", address); err == nil || !strings.Contains(err.Error(), "wrong kind") {
		t.Errorf("a file: %v", err)
	}
	reply(socket)
	if _, err := s.Listen("tcp", "127.0.0.1:53"); err == nil || !strings.Contains(err.Error(), "another socket") {
		t.Errorf("another address: %v", err)
	}
	reply(socket)
	if _, err := s.ListenPacket(address); err == nil {
		t.Error("a TCP socket passed for UDP")
	}
	reply(socket)
	l, err := s.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	l.Close()
}

func TestALateReplyIsNotTakenForTheNext(t *testing.T) {
	s, reply := withFakeGuest(t)
	late, _ := loopbackListener(t)
	socket, address := loopbackListener(t)
	s.guest.unanswered = 1
	reply(late)
	reply(socket)
	l, err := s.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	l.Close()
}
