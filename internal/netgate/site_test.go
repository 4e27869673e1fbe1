package netgate

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laneward/laneward/internal/netgate/swap"
)

const (
	siteHost    = "example.com" // which httptest's certificate names, with *.example.com
	placeholder = "laneward-placeholder-0123456789abcdef"
	secret      = "sk-made-up-5e1f0c7a9b3d42e8"
)

var boundKey = swap.Secret{Name: "KEY", Placeholder: placeholder, Value: secret, Domains: []string{siteHost}}

// A site is a Gate with one TLS origin behind port 443, and a client that trusts both.
type site struct {
	*fixture
	origin *httptest.Server
	roots  *x509.CertPool
	client *http.Client

	heardMu sync.Mutex
	heard   []string // each request that reached the origin, as METHOD HOST/PATH?QUERY
}

// newSite returns a site whose client and origin both speak one protocol, "http/1.1" or "h2".
func newSite(t testing.TB, protocol string, p Policy, handler http.HandlerFunc, secrets ...swap.Secret) *site {
	s := &site{}
	s.origin = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.heardMu.Lock()
		s.heard = append(s.heard, r.Method+" "+r.Host+r.RequestURI)
		s.heardMu.Unlock()
		handler(w, r)
	}))
	s.origin.EnableHTTP2, s.origin.Config.ErrorLog = protocol == "h2", discardLog
	s.origin.StartTLS()
	t.Cleanup(s.origin.Close)

	network := serverAt("443", s.origin.Listener.Addr().String())
	network.servers[publicIP+":80"] = serveWeb(t, s.origin.Config.Handler.ServeHTTP)
	network.roots = x509.NewCertPool()
	network.roots.AddCert(s.origin.Certificate())
	var err error
	network.swap, err = swap.New(secrets)
	must(t, err)
	s.fixture = newFixture(t, p, network)
	s.roots = network.roots.Clone()
	s.roots.AppendCertsFromPEM(s.CA())
	s.client = &http.Client{Transport: &http.Transport{
		Proxy:              func(*http.Request) (*url.URL, error) { return &url.URL{Scheme: "http", Host: s.addr}, nil },
		TLSClientConfig:    &tls.Config{RootCAs: s.roots},
		ForceAttemptHTTP2:  protocol == "h2",
		DisableCompression: true,
	}}
	return s
}

func eachProtocol(t *testing.T, test func(t *testing.T, protocol string)) {
	for _, protocol := range []string{"http/1.1", "h2"} {
		t.Run(protocol, func(t *testing.T) { test(t, protocol) })
	}
}

// become makes the client that of a new container.
func (s *site) become(isAgent bool) {
	s.isAgent = isAgent
	s.attach()
}

// request builds a request to siteHost from "METHOD /PATH", a body, and headers as "Name: value".
func (s *site) request(line, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequestWithContext(context.Background(), method, "https://"+siteHost+path, strings.NewReader(body))
	must(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Add(name, value)
	}
	return req
}

// An answered is a reply whose body may be unread.
type answered struct {
	*http.Response
	text string
}

func (s *site) open(req *http.Request) answered {
	s.t.Helper()
	resp, err := s.client.Do(req)
	must(s.t, err)
	s.t.Cleanup(func() { resp.Body.Close() })
	return answered{Response: resp}
}

func (s *site) do(req *http.Request) answered {
	s.t.Helper()
	got := s.open(req)
	body, err := io.ReadAll(got.Body)
	must(s.t, err)
	got.text = string(body)
	return got
}

// wantPassed fails the test unless req reaches the origin.
func (s *site) wantPassed(req *http.Request) answered {
	s.t.Helper()
	got := s.do(req)
	if heard := s.takeHeard(); got.StatusCode/100 != 2 || len(heard) != 1 {
		s.t.Errorf("%s %s: got %s %q, and the origin heard %q", req.Method, req.URL, got.Status, got.text, heard)
	}
	return got
}

// wantRefused fails the test unless the Gate answers req itself, with a message that holds why.
func (s *site) wantRefused(req *http.Request, why string) {
	s.t.Helper()
	got := s.do(req)
	if heard := s.takeHeard(); got.StatusCode < 400 || !strings.Contains(got.text, why) || len(heard) > 0 {
		s.t.Errorf("%s %s: got %s %q, want %q; the origin heard %q", req.Method, req.URL, got.Status, got.text, why, heard)
	}
}

func (s *site) takeHeard() []string {
	s.heardMu.Lock()
	defer s.heardMu.Unlock()
	heard := slices.Clone(s.heard)
	s.heard = nil
	return heard
}

// connectTLS returns an HTTP/1.1 connection to siteHost, for requests that a client would not send.
func (s *site) connectTLS() clientConn { return s.connect(siteHost+":443").tls(siteHost, s.roots) }

func (w clientConn) tls(name string, roots *x509.CertPool) clientConn {
	conn := tls.Client(w, &tls.Config{ServerName: name, RootCAs: roots})
	return clientConn{conn, w.t, bufio.NewReader(conn)}
}

// flush writes text to the client at once.
func flush(w http.ResponseWriter, text string) {
	_, _ = io.WriteString(w, text)
	_ = http.NewResponseController(w).Flush()
}

// holdOpen starts a reply, and ends it only when the request is cancelled.
func holdOpen(w http.ResponseWriter, r *http.Request) {
	flush(w, "open")
	<-r.Context().Done()
}

func answerRaw(text string) http.HandlerFunc {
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
	if err != nil || string(got) != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

// A pipeListener accepts the far ends of the pipes that its dial makes.
type pipeListener struct {
	net.Listener
	conns chan net.Conn
	close func()
}

func newPipeListener() *pipeListener {
	conns := make(chan net.Conn)
	return &pipeListener{conns: conns, close: sync.OnceFunc(func() { close(conns) })}
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	near, far := net.Pipe()
	l.conns <- far
	return near, nil
}

func (l *pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l.conns; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *pipeListener) Addr() net.Addr { return &net.TCPAddr{} }
func (l *pipeListener) Close() error   { l.close(); return nil }
