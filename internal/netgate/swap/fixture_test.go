package swap

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/laneward/laneward/internal/netgate/rule"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	host        = "example.com" // which httptest's certificate names
	value       = "sk-Made/up+5e1f0c7a9b3d42e8&a6c1"
	placeholder = "laneward-placeholder-0123456789abcdef0123456789"
)

var (
	bound     = Secret{Name: "KEY", Placeholder: placeholder, Value: value, Domains: []string{host, "*.wild.test", "[2001:db8::1]:8443", "192.0.2.1"}}
	elsewhere = Secret{Name: "OTHER", Placeholder: "laneward-placeholder-other", Value: "made-up-for-another", Domains: []string{"other.test"}}
)

// A fixture is a lane's HTTP client, a Swapper and an origin, all on loopback.
type fixture struct {
	t       testing.TB
	swapper *Swapper
	origin  *httptest.Server
	target  rule.Target
	client  *http.Client
	tls     *tls.Config // the lane's
	ctx     context.Context
	cancel  func()
	serving sync.WaitGroup

	mu      sync.Mutex
	heard   []*http.Request
	reasons []string
}

// newFixture returns a fixture whose client and origin both speak one protocol,
// "http/1.1" or "h2".
func newFixture(t testing.TB, protocol string, handler http.HandlerFunc) *fixture {
	t.Helper()
	r := &fixture{t: t, target: rule.Target{Host: host, Port: 443}}
	r.origin = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		r.heard = append(r.heard, req.Clone(context.Background()))
		r.mu.Unlock()
		handler(w, req)
	}))
	r.origin.EnableHTTP2, r.origin.Config.ErrorLog = protocol == "h2", discardLog
	r.origin.StartTLS()

	var err error
	r.swapper, err = New([]Secret{bound, elsewhere})
	must(t, err)
	r.swapper.Roots = x509.NewCertPool()
	r.swapper.Roots.AddCert(r.origin.Certificate())
	r.tls = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: host}
	r.tls.RootCAs.AppendCertsFromPEM(r.swapper.CA())
	r.client = &http.Client{Transport: &http.Transport{
		DialContext:        func(context.Context, string, string) (net.Conn, error) { return r.connect(), nil },
		TLSClientConfig:    r.tls,
		ForceAttemptHTTP2:  protocol == "h2",
		DisableCompression: true,
	}}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	t.Cleanup(func() {
		r.cancel()
		r.serving.Wait()
		r.origin.Close()
	})
	return r
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range []string{"http/1.1", "h2"} {
		t.Run(protocol, func(t *testing.T) { test(t, protocol) })
	}
}

// connect returns the lane's end of a connection that is being served.
func (r *fixture) connect() net.Conn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(r.t, err)
	defer listener.Close()
	lane, err := net.Dial("tcp", listener.Addr().String())
	must(r.t, err)
	r.t.Cleanup(func() { lane.Close() })
	gate, err := listener.Accept()
	must(r.t, err)
	to := Origin{
		Target: r.target,
		Dial: func(ctx context.Context) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", r.origin.Listener.Addr().String())
		},
		Refused: func(reason string) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.reasons = append(r.reasons, reason)
		},
	}
	r.serving.Go(func() { r.swapper.Serve(r.ctx, gate, to) })
	return lane
}

// request returns a request with the placeholder in X-Key, and with further headers
// given as pairs of name and value.
func (r *fixture) request(method string, fields ...string) *http.Request {
	req, err := http.NewRequest(method, "https://"+host+"/", nil)
	must(r.t, err)
	req.Header.Set("X-Key", placeholder)
	for field := range slices.Chunk(fields, 2) {
		req.Header.Set(field[0], field[1])
	}
	return req
}

// open returns a reply whose body is unread.
func (r *fixture) open(req *http.Request) reply {
	r.t.Helper()
	res, err := r.client.Do(req)
	must(r.t, err)
	r.t.Cleanup(func() { res.Body.Close() })
	return reply{Response: res}
}

type reply struct {
	*http.Response
	text string
}

func (r *fixture) do(req *http.Request) reply {
	r.t.Helper()
	res := r.open(req)
	body, err := io.ReadAll(res.Body)
	must(r.t, err)
	res.text = string(body)
	return res
}

// sendRaw sends text over TLS and returns all that comes back.
func (r *fixture) sendRaw(text string) string {
	conn := tls.Client(r.connect(), r.tls)
	_, err := io.WriteString(conn, text)
	must(r.t, err)
	got, _ := io.ReadAll(conn) // how it ends is not the point
	return string(got)
}

func (r *fixture) requests() []*http.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.heard)
}

// wantRefusals fails the test unless these are the reasons given since it was last called.
func (r *fixture) wantRefusals(want ...refusal) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.EqualFunc(r.reasons, want, func(got string, want refusal) bool { return got == string(want) }) {
		r.t.Errorf("refused for %q, want %q", r.reasons, want)
	}
	r.reasons = nil
}

func echo(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("X-Key")) }

// send writes text to the lane at once.
func send(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

// hijacked answers with exactly these bytes, and hangs up.
func hijacked(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, text)
			conn.Close()
		}
	}
}

// expect reads as much as want, which must come next.
func expect(t testing.TB, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	_, err := io.ReadFull(r, got)
	must(t, err)
	equal(t, string(got), want)
}

// wantNoSecret fails the test if text holds even the middle of the value.
func wantNoSecret(t testing.TB, text string) {
	t.Helper()
	if strings.Contains(strings.ToLower(text), "5e1f0c7a") {
		t.Errorf("the value is in %q", text)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
