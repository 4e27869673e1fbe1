package netgate

import (
	"bufio"
	"bytes"
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/netgate/swap"
)

func TestMain(m *testing.M) {
	// net/http sleeps for half a second after it refuses oversized headers.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*conn).closeWriteAndWait"))
}

const (
	publicIP = "203.0.113.7"
	ownIP    = "203.0.113.99"
)

// A fakeNetwork is the network as a test describes it. No packet goes to its
// addresses: a dial reaches the loopback server that servers maps the address to, or
// is refused.
type fakeNetwork struct {
	dns     map[string][]string // other names resolve to publicIP
	servers map[string]string
	env     map[string]string
	hub     uint16
	roots   *x509.CertPool
	swap    *swap.Swapper
}

// A fixture is a Gate on a fakeNetwork. It records what the Gate resolves and dials.
type fixture struct {
	*Gate
	t         testing.TB
	namespace *fakeNamespace
	addr      string // of the proxy
	detach    func()
	isAgent   bool // for the next attach
	logText   bytes.Buffer

	mu                sync.Mutex
	resolved, dialled []string
}

func newFixture(t testing.TB, p Policy, w fakeNetwork) *fixture {
	r := &fixture{t: t}
	var err error
	r.Gate, err = New(Options{
		Lane: "fix-login", Policy: p, Log: &r.logText, Roots: w.roots, Swap: w.swap,
		Getenv:   func(name string) string { return w.env[name] },
		HubPort:  func() uint16 { return w.hub },
		OwnAddrs: func() ([]net.Addr, error) { return []net.Addr{&net.IPNet{IP: net.ParseIP(ownIP)}}, nil },
		Resolve: func(_ context.Context, host string) (addrs []netip.Addr, err error) {
			r.appendLocked(&r.resolved, host)
			answer, ok := w.dns[host]
			if !ok {
				answer = []string{publicIP}
			}
			for _, a := range answer {
				addrs = append(addrs, netip.MustParseAddr(a))
			}
			return addrs, nil
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			r.appendLocked(&r.dialled, address)
			switch server := w.servers[address]; server {
			case "":
				return nil, syscall.ECONNREFUSED
			case "silent":
				<-ctx.Done()
				return nil, ctx.Err()
			default:
				return new(net.Dialer).DialContext(ctx, network, server)
			}
		},
	})
	must(t, err)
	t.Cleanup(func() { r.Close() })
	r.attach()
	return r
}

func (r *fixture) appendLocked(list *[]string, s string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, s)
}

// wantActivity fails the test unless the Gate has resolved and dialled exactly these.
func (r *fixture) wantActivity(resolved, dialled []string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.resolved, resolved) || !slices.Equal(r.dialled, dialled) {
		r.t.Errorf("resolved %q and dialled %q; want %q and %q", r.resolved, r.dialled, resolved, dialled)
	}
}

// records closes the Gate and returns its log.
func (r *fixture) records() (all []netlog.Record) {
	must(r.t, r.Close())
	for line := range bytes.Lines(r.logText.Bytes()) {
		var rec netlog.Record
		must(r.t, json.Unmarshal(line, &rec))
		all = append(all, rec)
	}
	return all
}

// A clientConn is a client's connection to the Gate.
type clientConn struct {
	net.Conn
	t  testing.TB
	in *bufio.Reader
}

func (w clientConn) Read(p []byte) (int, error) { return w.in.Read(p) }

func (r *fixture) dialProxy() clientConn { return r.dialAddr(r.addr) }

func (r *fixture) dialAddr(address string) clientConn {
	conn, err := net.Dial("tcp", address)
	must(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	must(r.t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return clientConn{conn, r.t, bufio.NewReader(conn)}
}

type reply struct {
	code         int
	status, body string
}

// send writes a request line and headers, and reads the reply.
func (w clientConn) send(line string, headers ...string) reply {
	w.t.Helper()
	request := line + " HTTP/1.1\r\n"
	if len(headers) == 0 {
		headers = []string{"Host: unused.test"}
	}
	for _, h := range headers {
		request += h + "\r\n"
	}
	fmt.Fprint(w, request+"\r\n")
	return w.reply()
}

func (w clientConn) reply() reply {
	w.t.Helper()
	resp, err := http.ReadResponse(w.in, nil) //nolint:bodyclose // closing would drain a tunnel
	must(w.t, err)
	if resp.Status == "200 Connection established" {
		return reply{code: resp.StatusCode}
	}
	body, err := io.ReadAll(resp.Body)
	must(w.t, err)
	return reply{resp.StatusCode, resp.Status, string(body)}
}

func (r *fixture) connect(hostport string) clientConn {
	r.t.Helper()
	w := r.dialProxy()
	if got := w.send("CONNECT " + hostport); got.code != http.StatusOK {
		r.t.Fatalf("CONNECT %s: %v", hostport, got)
	}
	return w
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

// serveTCP runs handle for each connection to the address that it returns.
func serveTCP(t testing.TB, handle func(net.Conn)) string {
	l := listen(t)
	go func() {
		for {
			conn, err := l.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return l.Addr().String()
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

func serveWeb(t testing.TB, handle http.HandlerFunc) string {
	l, s := listen(t), &http.Server{Handler: handle}
	go func() { _ = s.Serve(l) }()
	t.Cleanup(func() { s.Close() })
	return l.Addr().String()
}

// echoHostAndURL answers with the Host and the URL that it was asked for.
func echoHostAndURL(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Host, " ", r.RequestURI) }

func allow(entries ...string) Policy { return Policy{Allowed: entries} }

// serverAt returns a network in which port of publicIP leads to server.
func serverAt(port, server string) fakeNetwork {
	return fakeNetwork{servers: map[string]string{publicIP + ":" + port: server}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
