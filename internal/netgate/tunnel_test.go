package netgate

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// hello returns the first flight of a TLS client that asks for name.
func hello(name string) []byte {
	client, server := net.Pipe()
	defer server.Close()
	go func() { _ = tls.Client(client, &tls.Config{ServerName: name, InsecureSkipVerify: true}).Handshake() }()
	flight := make([]byte, 16<<10)
	n, _ := server.Read(flight)
	return flight[:n]
}

// fragmented spreads one TLS record over records of a byte each.
func fragmented(record []byte) (out []byte) {
	for _, b := range record[5:] {
		out = append(out, record[0], record[1], record[2], 0, 1, b)
	}
	return out
}

func TestTLSThroughATunnel(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(echoHostAndURL))
	defer origin.Close()
	r := newFixture(t, allow("example.com"), serverAt("443", origin.Listener.Addr().String()))
	config := origin.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	config.ServerName = "example.com"
	conn := tls.Client(r.connect("example.com:443"), config)
	fmt.Fprint(conn, "GET /x HTTP/1.0\r\nHost: example.com\r\n\r\n")
	if got, err := io.ReadAll(conn); !bytes.HasSuffix(got, []byte("example.com /x")) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFirstBytesOfATunnel(t *testing.T) {
	alert := []byte{21, 3, 1, 0, 2, 1, 90}
	for name, c := range map[string]struct {
		opening    []byte
		bare, port bool // whether it passes under example.test, and under example.test:443
	}{
		"the same name":             {hello("EXAMPLE.test"), true, true},
		"the same name, in pieces":  {fragmented(hello("example.test")), true, true},
		"another name":              {hello("other.test"), false, false},
		"another name, in pieces":   {fragmented(hello("other.test")), false, false},
		"another name, after alert": {slices.Concat(alert, hello("other.test")), false, false},
		"half a hello":              {hello("example.test")[:100], false, false},
		"no name":                   {hello(""), false, true},
		"plain text":                {[]byte("SSH-2.0-client\r\n"), false, true},
	} {
		for entry, passes := range map[string]bool{"example.test": c.bare, "example.test:443": c.port} {
			t.Run(name+"/"+entry, func(t *testing.T) {
				arrived := make(chan []byte, 1)
				r := newFixture(t, allow(entry, "other.test"), serverAt("443", serveTCP(t, func(conn net.Conn) {
					got, _ := io.ReadAll(conn)
					arrived <- got
				})))
				w := r.connect("example.test:443")
				_, _ = w.Write(c.opening)
				_ = closeWrite(w.Conn)
				want, blocked := c.opening, 0
				if !passes {
					want, blocked = nil, 1
				}
				if got := <-arrived; !bytes.Equal(got, want) || len(r.Blocked()) != blocked {
					t.Errorf("%d bytes arrived, want %d; blocked %v", len(got), len(want), r.Blocked())
				}
			})
		}
	}
}

func TestTheServerMaySpeakFirstAndLast(t *testing.T) {
	r := newFixture(t, allow("db.test:3306"), serverAt("3306", serveTCP(t, func(conn net.Conn) {
		fmt.Fprintln(conn, "greeting")
		n, _ := io.Copy(io.Discard, conn)
		fmt.Fprint(conn, n)
	})))
	w := r.connect("db.test:3306")
	if got, err := w.in.ReadString('\n'); got != "greeting\n" {
		t.Fatalf("got %q, %v", got, err)
	}
	_, err := w.Write(make([]byte, 5_000_000))
	must(t, err)
	must(t, closeWrite(w.Conn))
	if got, err := io.ReadAll(w); string(got) != "5000000" {
		t.Fatalf("after the half-close: got %q, %v", got, err)
	}
	log := r.records()
	if len(log) != 2 || log[0].Rule != "db.test:3306" || *log[1].Sent != 5_000_000 || *log[1].Received != 16 {
		t.Errorf("log:\n%s", &r.logText)
	}
}

func TestBytesSentWithTheRequestAreKept(t *testing.T) {
	r := newFixture(t, allow("echo.test:7"), serverAt("7", serveTCP(t, echo)))
	w := r.dialProxy()
	fmt.Fprint(w, "CONNECT echo.test:7 HTTP/1.1\r\n\r\nearly")
	must(t, closeWrite(w.Conn))
	w.reply()
	if got, err := io.ReadAll(w); string(got) != "early" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSilenceCutsNothing(t *testing.T) {
	for _, port := range []uint16{80, 7} { // read as HTTP, and tunnelled
		synctest.Test(t, func(t *testing.T) {
			g, err := New(Options{
				Policy: Policy{Allowed: []string{"a.test", "a.test:7"}, MapHosts: []string{fmt.Sprintf("a.test:%d=192.0.2.1:1", port)}},
				Getenv: func(string) string { return "" },
				Dial: func(context.Context, string, string) (net.Conn, error) {
					near, origin := net.Pipe()
					go func() {
						defer origin.Close()
						_, _ = http.ReadRequest(bufio.NewReader(origin))
						for _, part := range []string{"HTTP/1.1 200 OK\r\n\r\nfirst ", "last"} {
							time.Sleep(time.Hour)
							fmt.Fprint(origin, part)
						}
					}()
					return near, nil
				},
			})
			must(t, err)
			defer g.Close()
			lane, conn := net.Pipe()
			defer lane.Close()
			go g.serveDirect(&client{Conn: conn, ctx: g.ctx, release: func() {}}, rule.Target{Host: "a.test", Port: port})
			if got := (clientConn{lane, t, bufio.NewReader(lane)}).send("GET /", "Host: a.test"); got.body != "first last" {
				t.Errorf("port %d: got %v", port, got)
			}
		})
	}
}

func FuzzServerName(f *testing.F) {
	f.Add(hello("example.test"))
	f.Add(hello(""))
	f.Add(fragmented(hello("example.test")))
	f.Fuzz(func(t *testing.T, data []byte) {
		name, err := serverName(bytes.NewReader(data))
		slowName, slowErr := serverName(iotest.OneByteReader(bytes.NewReader(data)))
		if name != slowName || (err == nil) != (slowErr == nil) {
			t.Fatalf("read whole: %q, %v; a byte at a time: %q, %v", name, err, slowName, slowErr)
		}
	})
}

func BenchmarkThroughput(b *testing.B) {
	r := newFixture(b, allow("sink.test:9"), serverAt("9", serveTCP(b, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })))
	w, chunk := r.connect("sink.test:9"), make([]byte, 1<<20)
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		_, err := w.Write(chunk)
		must(b, err)
	}
}

// BenchmarkNewTunnelBesideAFlood shares its process with another lane's Gate,
// which gets refused requests on every connection that it will take, and more.
func BenchmarkNewTunnelBesideAFlood(b *testing.B) {
	flooded := newFixture(b, allow(), fakeNetwork{})
	var flood sync.WaitGroup
	defer flood.Wait()
	for range maxConnections + 64 {
		w := flooded.dialProxy()
		defer w.Close()
		flood.Go(func() {
			for {
				fmt.Fprint(w, "GET http://unlisted.test/ HTTP/1.1\r\nHost: unlisted.test\r\n\r\n")
				resp, err := http.ReadResponse(w.in, nil)
				if err != nil {
					return
				}
				resp.Body.Close()
			}
		})
	}
	time.Sleep(time.Second) // until the flood is steady
	BenchmarkNewTunnel(b)
}

func BenchmarkNewTunnel(b *testing.B) {
	r := newFixture(b, allow("example.test"), serverAt("443", serveTCP(b, echo)))
	opening := hello("example.test")
	for b.Loop() {
		w := r.connect("example.test:443")
		_, err := w.Write(opening)
		must(b, err)
		_, err = w.in.Discard(len(opening))
		must(b, err)
		w.Close()
	}
}
