package services

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/container"
)

// onePort is a container without IPv6, that serves every other address at one listener.
type onePort struct {
	container.Ports
	listener net.Listener
}

func (p onePort) Listen(_, address string) (net.Listener, error) {
	if p.listener == nil || strings.HasPrefix(address, "[") {
		return nil, errors.New("cannot listen")
	}
	return p.listener, nil
}

func TestAServiceThatFailsIsTriedAgain(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var dials atomic.Int32
	attachment := attach("the service cache", 6379, func(context.Context) (net.Conn, error) {
		if dials.Add(1) <= 2 {
			return nil, errors.New("it did not start")
		}
		outside, inside := net.Pipe()
		go func() {
			fmt.Fprintln(inside, "hello")
			inside.Close()
		}()
		return outside, nil
	})
	if _, err := attachment(onePort{}); err == nil || !strings.Contains(err.Error(), "the service cache cannot have port 6379") {
		t.Errorf("with the port taken: %v", err)
	}
	detach, err := attachment(onePort{listener: listener})
	if err != nil {
		t.Fatal(err)
	}
	defer detach() //nolint:errcheck // it cannot fail

	for i, want := range []string{"", "", "hello\n"} {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		got, _ := bufio.NewReader(conn).ReadString('\n')
		conn.Close()
		if got != want {
			t.Errorf("connection %d got %q", i+1, got)
		}
	}
}
