package netgate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestDirectRequestsAreCheckedOneByOne(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, echoHostAndURL)))
	w := r.dialDirect("example.test", 80)
	if got := w.send("GET /a", "Host: example.test"); got.body != "example.test /a" {
		t.Errorf("its own name: got %v", got)
	}
	if got := w.send("GET /a", "Host: unlisted.test"); got.code != http.StatusForbidden {
		t.Errorf("another name: got %v", got)
	}
	r.wantActivity([]string{"example.test"}, []string{publicIP + ":80"})
}

func TestDirectTLSMustNameItsHost(t *testing.T) {
	r := newFixture(t, allow("example.test", "other.test"), serverAt("443", serveTCP(t, echo)))
	for name, want := range map[string]bool{"example.test": true, "other.test": false} {
		w, opening := r.dialDirect("example.test", 443), hello(name)
		_, _ = w.Write(opening)
		_ = closeWrite(w.Conn)
		if got, _ := io.ReadAll(w); bytes.Equal(got, opening) != want {
			t.Errorf("a hello for %s: %d bytes came back", name, len(got))
		}
	}
}

func TestDirectConnectionsGetTheAddressGuard(t *testing.T) {
	r := newFixture(t, allow("db.test:5432"), fakeNetwork{dns: map[string][]string{"db.test": {"10.0.0.5"}}})
	r.dialDirect("db.test", 5432).wantClosed()
	r.wantActivity([]string{"db.test"}, nil)
	if b := r.Blocked(); len(b) != 1 || !strings.Contains(b[0].Fix, "private_domains") {
		t.Errorf("blocked %v", b)
	}
}

func TestPortsFollowThePolicy(t *testing.T) {
	r := newFixture(t, allow("db.test"), serverAt("7", serveTCP(t, echo)))
	addr := r.lookup("db.test")
	if got := r.namespace.ports(addr); !slices.Equal(got, []uint16{80, 443}) {
		t.Errorf("at first: %v", got)
	}
	must(t, r.Update(allow("db.test:7")))
	if got := r.namespace.ports(addr); !slices.Equal(got, []uint16{7}) {
		t.Errorf("after the update, with no new look-up: %v", got)
	}
	r.dialDirect("db.test", 7).wantEcho()
}

func TestAPortThatTheLaneHoldsIsTriedAgain(t *testing.T) {
	r := newFixture(t, allow("example.test"), fakeNetwork{})
	r.namespace.occupy(80)
	r.lookup("example.test")
	if got := r.namespace.ports(r.lookup("example.test")); !slices.Equal(got, []uint16{443}) {
		t.Errorf("while it is held: %v", got)
	}
	r.namespace.occupy(0)
	if got := r.namespace.ports(r.lookup("example.test")); !slices.Equal(got, []uint16{80, 443}) {
		t.Errorf("once it is free: %v", got)
	}
	if log := r.records(); len(log) != 1 || log[0].Verdict != "failed" || log[0].Port != 80 {
		t.Errorf("log:\n%s", &r.logText)
	}
}

func TestNamesAreBounded(t *testing.T) {
	r := newFixture(t, allow("*.example.test:7"), serverAt("7", serveTCP(t, echo)))
	busy, idle := r.lookup("busy.example.test"), r.lookup("idle.example.test")
	open := r.dialDirect("idle.example.test", 7)
	open.wantEcho()
	for i := range maxNames {
		r.lookup(fmt.Sprintf("n%d.example.test", i))
		if again := r.lookup("busy.example.test"); again != busy {
			t.Fatalf("a name in use moved from %s to %s", busy, again)
		}
	}
	if n := r.namespace.count(); n != maxNames+2 || len(r.namespace.ports(idle)) != 0 { // the proxy and DNS are the two
		t.Errorf("%d listeners; the oldest name has %v", n, r.namespace.ports(idle))
	}
	open.wantEcho()
	r.dialDirect("idle.example.test", 7).wantEcho()
}

func TestContainersInTurn(t *testing.T) {
	r := newFixture(t, allow("echo.test:7"), serverAt("7", serveTCP(t, echo)))
	for range 3 {
		proxied, direct, box := r.connect("echo.test:7"), r.dialDirect("echo.test", 7), r.namespace
		proxied.wantEcho()
		direct.wantEcho()
		r.detach()
		proxied.wantClosed()
		direct.wantClosed()
		eventually(t, "its listeners close", func() bool { return box.count() == 0 })
		r.attach()
	}
}

func TestAFailedAttachLeavesNothing(t *testing.T) {
	r, box, broken := newFixture(t, allow(), fakeNetwork{}), newFakeNamespace(), errors.New("broken")
	inside := box.inside()
	inside.ListenPacket = func(string) (net.PacketConn, error) { return nil, broken }
	if _, err := r.Attach(inside); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	eventually(t, "its listeners close", func() bool { return box.count() == 0 })
}
