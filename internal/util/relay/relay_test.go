package relay

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func listen(t *testing.T) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

func connect(t *testing.T, l net.Listener) *net.TCPConn {
	t.Helper()
	conn, err := net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// newRelayedPair returns the two ends of one relayed connection.
func newRelayedPair(t *testing.T) (client *net.TCPConn, server net.Conn, stop func()) {
	t.Helper()
	front, back := listen(t), listen(t)
	stop = Serve(front, func(context.Context) (net.Conn, error) { return net.Dial("tcp", back.Addr().String()) })
	client = connect(t, front)
	server, err := back.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return client, server, stop
}

func TestAReplyFollowsAHalfClose(t *testing.T) {
	client, server, stop := newRelayedPair(t)
	defer stop()
	_, err := io.WriteString(client, "hello")
	if err := errors.Join(err, client.CloseWrite()); err != nil {
		t.Fatal(err)
	}
	asked, _ := io.ReadAll(server)
	_, _ = io.WriteString(server, strings.ToUpper(string(asked)))
	server.Close()
	if got, err := io.ReadAll(client); string(got) != "HELLO" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestStopHangsUpOnBothEnds(t *testing.T) {
	client, server, stop := newRelayedPair(t)
	stop()
	for _, end := range []net.Conn{client, server} {
		if n, err := end.Read(make([]byte, 1)); err == nil {
			t.Errorf("read %d bytes", n)
		}
	}
}

func TestAFailedDialHangsUpAndFreesItsSlot(t *testing.T) {
	front := listen(t)
	defer Serve(front, func(context.Context) (net.Conn, error) { return nil, errors.New("down") })()
	for range MaxConnections + 1 {
		client := connect(t, front)
		if _, err := client.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
		client.Close()
	}
}
