package relay

import (
	"context"
	"io"
	"net"
	"syscall"
	"testing"
	"time"
)

// exhaustedListener is a listener that has no descriptors at first.
type exhaustedListener struct {
	net.Listener
	failures int
}

func (l *exhaustedListener) Accept() (net.Conn, error) {
	if l.failures > 0 {
		l.failures--
		return nil, &net.OpError{Op: "accept", Err: syscall.EMFILE}
	}
	return l.Listener.Accept()
}

func TestARelayOutlastsAShortageOfDescriptors(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	stop := Serve(&exhaustedListener{l, 3}, func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			_, _ = io.WriteString(far, "hello")
		}()
		return near, nil
	})
	defer stop()
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	_ = client.SetDeadline(time.Now().Add(time.Minute))
	if got, err := io.ReadAll(client); string(got) != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
}
