package loopback

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/test/prereq"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T) *listener {
	t.Helper()
	l, err := Listen(0)
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l.(*listener)
}

func dial(t *testing.T, l net.Listener, greeting string) *net.TCPConn {
	t.Helper()
	conn, err := net.DialTCP("tcp", nil, l.Addr().(*net.TCPAddr))
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, greeting)
	must(t, err)
	return conn
}

// nextGreeting returns all that the next admitted client has sent.
func nextGreeting(t *testing.T, l net.Listener) string {
	t.Helper()
	conn, err := l.Accept()
	must(t, err)
	defer conn.Close()
	greeting, err := io.ReadAll(conn)
	must(t, err)
	return string(greeting)
}

func needIPv6(t *testing.T, l *listener) {
	t.Helper()
	if l.reserved != nil {
		return
	}
	other, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		prereq.Missing(t, "this host has no ::1: %v", err)
	}
	other.Close()
}

func TestAClientThatHasGoneIsNotTakenForRoot(t *testing.T) {
	l := open(t)
	must(t, dial(t, l, "closed").Close())

	reset := dial(t, l, "reset")
	must(t, reset.SetLinger(0))
	must(t, reset.Close())
	// A closed client must not be admitted just because a listener of ours has taken over
	// its port.
	if successor, err := net.Listen("tcp", reset.LocalAddr().String()); err == nil {
		defer successor.Close()
	}

	must(t, dial(t, l, "half closed").CloseWrite())
	if got := nextGreeting(t, l); got != "half closed" {
		t.Errorf("admitted the client that %s", got)
	}
}

func TestTheOwnerOfAnIPv6SocketIsFound(t *testing.T) {
	l := open(t)
	needIPv6(t, l)
	server := addressOf(l.Addr())
	fd, err := unix.Socket(unix.AF_INET6, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	must(t, err)
	defer unix.Close(fd)
	must(t, unix.Connect(fd, &unix.SockaddrInet6{Addr: server.Addr().As16(), Port: int(server.Port())}))

	conn, err := l.Listener.Accept()
	must(t, err)
	defer conn.Close()
	uid, err := socketOwner(addressOf(conn.RemoteAddr()), server)
	if err != nil || uid != os.Geteuid() {
		t.Errorf("got uid %d, %v", uid, err)
	}
}

func TestOnlyTheAccountAndRootAreAdmitted(t *testing.T) {
	l := open(t)
	dial(t, l, "")
	conn, err := l.Listener.Accept()
	must(t, err)
	defer conn.Close()
	if !l.admits(conn) {
		t.Error("the account's own client is refused")
	}
	l.uid++
	if got, want := l.admits(conn), os.Geteuid() == 0; got != want {
		t.Errorf("uid %d at a port of uid %d: admitted is %t", os.Geteuid(), l.uid, got)
	}
}

func TestNobodyElseAnswersForLocalhost(t *testing.T) {
	l := open(t)
	needIPv6(t, l)
	port := addressOf(l.Addr()).Port()
	twin := netip.AddrPortFrom(netip.IPv6Loopback(), port).String()
	if _, err := net.Listen("tcp6", twin); !errors.Is(err, unix.EADDRINUSE) {
		t.Fatalf("listening on %s: %v", twin, err)
	}

	must(t, l.Close())
	squatter, err := net.Listen("tcp6", twin)
	must(t, err)
	defer squatter.Close()
	if _, err := Listen(int(port)); !errors.Is(err, unix.EADDRINUSE) {
		t.Errorf("with %s taken: %v", twin, err)
	}
}
