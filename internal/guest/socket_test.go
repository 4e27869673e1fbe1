package guest

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
)

func TestOnlyLoopbackIsLocated(t *testing.T) {
	for at, want := range map[control.Address]bool{
		{Network: "tcp", Address: "127.128.0.1:80"}: true,
		{Network: "tcp", Address: "[::1]:80"}:       true,
		{Network: "udp", Address: "127.0.0.1:53"}:   true,
		{Network: "tcp", Address: "0.0.0.0:80"}:     false,
		{Network: "udp", Address: "192.0.2.1:53"}:   false,
		{Network: "tcp", Address: "localhost:80"}:   false,
		{Network: "raw", Address: "127.0.0.1:80"}:   false,
	} {
		if _, _, _, err := socketArgs(at); (err == nil) != want {
			t.Errorf("%v: %v", at, err)
		}
	}
}

func TestDialDoesNotWaitForAFullBacklog(t *testing.T) {
	server, err := listen(control.Address{Network: "tcp", Address: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer control.CloseAll(server)
	fd := int(server[0].Fd())
	if err := unix.Listen(fd, 0); err != nil {
		t.Fatal(err)
	}
	name, err := unix.Getsockname(fd)
	if err != nil {
		t.Fatal(err)
	}
	var pending error
	for range 4 {
		files, err := dial(control.Address{Network: "tcp", Address: fmt.Sprint("127.0.0.1:", name.(*unix.SockaddrInet4).Port)})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { control.CloseAll(files) })
		_, pending = unix.Getpeername(int(files[0].Fd()))
	}
	if pending == nil {
		t.Error("the backlog never filled")
	}
}
