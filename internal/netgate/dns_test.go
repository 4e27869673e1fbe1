package netgate

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func query(t testing.TB, name string, kind dnsmessage.Type) []byte {
	packed, err := (&dnsmessage.Message{
		Header:    dnsmessage.Header{ID: 7},
		Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}},
	}).Pack()
	must(t, err)
	return packed
}

// ask sends one question straight to the Gate, so that no hosts file can answer it
// first.
func (r *fixture) ask(name string, kind dnsmessage.Type) (reply dnsmessage.Message) {
	conn, err := net.Dial("udp", r.namespace.dns)
	must(r.t, err)
	defer conn.Close()
	_, err = conn.Write([]byte("noise"))
	must(r.t, err)
	_, err = conn.Write(query(r.t, name, kind))
	must(r.t, err)
	packet := make([]byte, 512)
	n, err := conn.Read(packet)
	must(r.t, err)
	must(r.t, reply.Unpack(packet[:n]))
	return reply
}

func TestDNSAnswersFromThePolicyAlone(t *testing.T) {
	for _, network := range []string{"udp", "tcp"} {
		r := newFixture(t, allow("*.example.test", "db.test:5432"), fakeNetwork{})
		var all []netip.Addr
		for _, name := range []string{"a.example.test.", "A.Example.TEST.", "db.test."} {
			addrs, err := r.resolver(network).LookupNetIP(t.Context(), "ip", name)
			must(t, err)
			all = append(all, addrs...)
		}
		if len(all) != 3 || all[0] != all[1] || all[0] == all[2] || !all[0].IsLoopback() {
			t.Errorf("%s: got %v", network, all)
		}
		for range 2 {
			_, err := r.resolver(network).LookupNetIP(t.Context(), "ip", "example.test.")
			if dnsErr, ok := errors.AsType[*net.DNSError](err); !ok || !dnsErr.IsNotFound {
				t.Errorf("%s: an unlisted name: %v", network, err)
			}
		}
		r.wantActivity(nil, nil)
		want := []Blocked{{Host: "example.test", Count: 2, Fix: "laneward allow --lane fix-login example.test", Entry: "example.test"}}
		if got := r.Blocked(); !slices.Equal(got, want) || len(r.records()) != 2 {
			t.Errorf("%s: blocked %v; log:\n%s", network, got, &r.logText)
		}
	}
}

func TestWhichRefusedLookupsAreLogged(t *testing.T) {
	for _, c := range []struct {
		name                     string
		kind                     dnsmessage.Type
		exists                   bool
		answers, logged, advised int
	}{
		{"localhost.", dnsmessage.TypeA, true, 1, 0, 0},
		{"app.localhost.", dnsmessage.TypeAAAA, true, 1, 0, 0},
		{"lane.", dnsmessage.TypeA, true, 1, 0, 0},
		{"1.0.128.127.in-addr.arpa.", dnsmessage.TypePTR, false, 0, 0, 0},
		{"example.test.", dnsmessage.TypeAAAA, true, 0, 0, 0},
		{"_db._tcp.example.test.", dnsmessage.TypeSRV, true, 0, 0, 0},
		{"_db.example.test.", dnsmessage.TypeA, false, 0, 1, 1},
		{"data.unlisted.test.", dnsmessage.TypeTXT, false, 0, 1, 1},
		{"$(reboot)\x1b.test.", dnsmessage.TypeA, false, 0, 1, 0},
		{"192.0.2.1.", dnsmessage.TypeA, false, 0, 1, 0},
	} {
		r := newFixture(t, allow("example.test", "192.0.2.1"), fakeNetwork{})
		reply := r.ask(c.name, c.kind)
		if (reply.RCode == dnsmessage.RCodeSuccess) != c.exists || len(reply.Answers) != c.answers ||
			len(r.records()) != c.logged || len(r.Blocked()) != c.advised {
			t.Errorf("%q: %v with %d answers; blocked %v; log:\n%s", c.name, reply.RCode, len(reply.Answers), r.Blocked(), &r.logText)
		}
	}
}

func TestAnOversizedQueryEndsItsStream(t *testing.T) {
	r := newFixture(t, allow(), fakeNetwork{})
	w := r.dialAddr(r.namespace.hostAddr(dnsAddress))
	_, err := w.Write([]byte{0xff, 0xff})
	must(t, err)
	w.wantClosed()
}

func FuzzAnswer(f *testing.F) {
	f.Add(query(f, "example.test.", dnsmessage.TypeA))
	f.Add(query(f, "_a._b.bücher.test.", dnsmessage.TypeSRV))
	f.Add(query(f, "localhost.", dnsmessage.TypeAAAA))
	f.Add(append(query(f, ".", dnsmessage.TypeA)[:12], 0xc0, 12, 0, 1, 0, 1)) // a name that points to itself
	g, err := New(Options{Getenv: func(string) string { return "" }})
	must(f, err)
	f.Cleanup(func() { g.Close() })
	a := &attachment{Gate: g}
	f.Fuzz(func(t *testing.T, data []byte) {
		packed := answer(data, a.resolve)
		if packed == nil {
			return
		}
		var reply dnsmessage.Message
		must(t, reply.Unpack(packed))
		if len(packed) > 512 || !slices.Equal(packed[:2], data[:2]) || answer(packed, a.resolve) != nil {
			t.Fatalf("the reply is too long, has another id, or would be answered: %v", reply.GoString())
		}
		for _, record := range reply.Answers {
			if v4, ok := record.Body.(*dnsmessage.AResource); ok && v4.A != [4]byte{127, 0, 0, 1} {
				t.Fatalf("an empty policy gave out %v", v4.A)
			}
		}
	})
}
