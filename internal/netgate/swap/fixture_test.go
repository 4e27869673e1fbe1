package swap

import (
	"context"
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

// A fixture is a client that sends through a Swapper's transport, and an origin on loopback.
type fixture struct {
	t       testing.TB
	direct  *http.Transport // to the origin
	swapped http.RoundTripper

	mu    sync.Mutex
	heard []*http.Request
}

// newFixture returns a fixture whose origin speaks one protocol, "http/1.1" or "h2".
func newFixture(t testing.TB, protocol string, handler http.HandlerFunc) *fixture {
	t.Helper()
	r := &fixture{t: t}
	origin := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		r.mu.Lock()
		r.heard = append(r.heard, req.Clone(context.Background()))
		r.mu.Unlock()
		handler(w, req)
	}))
	origin.EnableHTTP2 = protocol == "h2"
	origin.StartTLS()
	t.Cleanup(origin.Close)

	r.direct = origin.Client().Transport.(*http.Transport)
	r.direct.DisableCompression = true
	r.direct.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, origin.Listener.Addr().String())
	}
	r.bind(bound, elsewhere)
	return r
}

func (r *fixture) bind(secrets ...Secret) {
	s, err := New(secrets)
	must(r.t, err)
	r.swapped = s.At(rule.Target{Host: host, Port: 443}, false).Transport(r.direct)
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range []string{"http/1.1", "h2"} {
		t.Run(protocol, func(t *testing.T) { test(t, protocol) })
	}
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
	res, err := r.swapped.RoundTrip(req)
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
	must(r.t, res.Body.Close())
	res.text = string(body)
	return res
}

func (r *fixture) requests() []*http.Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.heard)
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
