package k8s

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// newServer returns a server on the node's address, where pods can reach it. It has not started.
func (w *world) newServer(handler http.Handler) *httptest.Server {
	w.t.Helper()
	listener, err := net.Listen("tcp", node+":0")
	w.noError(err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: timeout}}
	w.t.Cleanup(func() { server.Config.Close() }) // server.Close would wait for the calls that a failed test has not answered
	return server
}

// serveHTTP returns the server's HOST:PORT.
func (w *world) serveHTTP(handler http.Handler) string {
	w.t.Helper()
	server := w.newServer(handler)
	server.Start()
	return server.Listener.Addr().String()
}

// serveHTTPS returns the server's URL. Only the person trusts its certificate, and no image does.
func (w *world) serveHTTPS(handler http.Handler) string {
	w.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	w.noError(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test"}, IPAddresses: []net.IP{net.ParseIP(node)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	w.noError(err)
	w.write("../roots.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	w.env = append(w.env, "SSL_CERT_FILE="+filepath.Join(w.dir, "roots.pem"))

	server := w.newServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	server.StartTLS()
	return server.URL
}

// A switchboard lets a test see where the scripts in pods are, and hold them there.
// A script calls "call NAME [TEXT]", which waits until the test answers, and prints the answer.
type switchboard struct {
	w       *world
	address string

	mu    sync.Mutex
	calls map[string][]*call
	taken map[string]int
	// onCall runs as each call arrives.
	onCall func(name string)
}

// A call is one script's wait for the test.
type call struct {
	text    string
	answers chan string
	// hungUp is closed once the call is over, with an answer or without.
	hungUp <-chan struct{}
}

// newSwitchboard also sets the person's settings, so that lanes may reach it.
// The gate would refuse the addresses in private for being so; with this, allowing them is enough.
func (w *world) newSwitchboard(private ...string) *switchboard {
	w.t.Helper()
	s := &switchboard{w: w, calls: map[string][]*call{}, taken: map[string]int{}}
	s.address = w.serveHTTP(s)
	w.configure(object{"allowed_domains": []string{s.address}, "private_domains": append(private, s.address)}, nil)
	return s
}

func (s *switchboard) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	c := &call{text: string(text), answers: make(chan string, 1), hungUp: r.Context().Done()}
	s.mu.Lock()
	if s.onCall != nil {
		s.onCall(name)
	}
	s.calls[name] = append(s.calls[name], c)
	s.mu.Unlock()
	select {
	case answer := <-c.answers:
		_, _ = io.WriteString(rw, answer)
	case <-c.hungUp:
	}
}

// script returns a shell script in which "call" is defined.
func (s *switchboard) script(text string) string {
	return fmt.Sprintf(`call() { curl -fsS --data-raw "${2:-}" "http://%s/$1"; }; %s`, s.address, text)
}

func (s *switchboard) whenCalled(onCall func(name string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.onCall = onCall
}

// count returns how many calls with that name there have been.
func (s *switchboard) count(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.calls[name])
}

// next waits for the oldest call with that name that it has not yet returned.
func (s *switchboard) next(name string) *call {
	s.w.t.Helper()
	s.w.eventually("a lane calls "+name, func() bool { return s.count(name) > s.taken[name] })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[name]++
	return s.calls[name][s.taken[name]-1]
}

func (c *call) answer(text string) { c.answers <- text }

func (c *call) isWaiting() bool {
	select {
	case <-c.hungUp:
		return false
	default:
		return true
	}
}
