package netgate

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/swap"
)

const placeholder, secret = "made-up-placeholder", "made-up-value"

// bindSecret gives the Gate a secret for entry, and returns the roots that its lane
// would trust.
func (r *fixture) bindSecret(entry string, origin *httptest.Server) *x509.CertPool {
	s, err := swap.New([]swap.Secret{{Name: "KEY", Placeholder: placeholder, Value: secret, Domains: []string{entry}}})
	must(r.t, err)
	s.Roots = x509.NewCertPool()
	s.Roots.AddCert(origin.Certificate())
	r.opts.Swap = s
	r.attach()
	roots := s.Roots.Clone()
	roots.AppendCertsFromPEM(s.CA())
	return roots
}

func (w clientConn) tls(name string, roots *x509.CertPool) clientConn {
	conn := tls.Client(w, &tls.Config{ServerName: name, RootCAs: roots})
	return clientConn{conn, w.t, bufio.NewReader(conn)}
}

func echoKey(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header.Get("Key") == secret) }

func TestTLSToACoveredHostIsSwapped(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(echoKey))
	defer origin.Close()
	for _, entry := range []string{"example.com", "example.com:443"} {
		r := newFixture(t, allow(entry, "www.example.com"), serverAt("443", origin.Listener.Addr().String()))
		roots := r.bindSecret(entry, origin)
		open := []clientConn{r.connect("example.com:443").tls("example.com", roots), r.dialDirect("example.com", 443).tls("example.com", roots)}
		for _, w := range open {
			if got := w.send("GET /", "Host: example.com", "Key: "+placeholder); got.body != "true" {
				t.Errorf("%s: got %v", entry, got)
			}
		}
		other := r.connect("www.example.com:443").tls("www.example.com", roots)
		if got := other.send("GET /", "Host: www.example.com", "Key: "+placeholder); got.body != "false" {
			t.Errorf("%s: another host: got %v", entry, got)
		}
		must(t, r.Update(allow()))
		for _, w := range open {
			w.wantClosed()
		}
		counted := slices.DeleteFunc(r.records(), func(rec logRecord) bool {
			return rec.Host != "example.com" || rec.Verdict != "closed" || *rec.Sent == 0 || *rec.Received == 0
		})
		if len(counted) != 2 {
			t.Errorf("%s: log:\n%s", entry, &r.logText)
		}
	}
}

func TestNothingElseIsSwapped(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(echoKey))
	defer origin.Close()
	for entry, open := range map[string]func(*fixture) clientConn{
		"example.com":    (*fixture).dialProxy,
		"example.com:80": func(r *fixture) clientConn { return r.connect("example.com:80") },
	} {
		r := newFixture(t, allow(entry), serverAt("80", serveWeb(t, echoKey)))
		r.bindSecret(entry, origin)
		if got := open(r).send("GET /", "Host: example.com", "Key: "+placeholder); got.body != "false" {
			t.Errorf("plain HTTP under %s: got %v", entry, got)
		}
		if got := r.dialProxy().send("CONNECT other.test:443"); got.code != http.StatusForbidden {
			t.Errorf("got %v", got)
		}
	}

	r := newFixture(t, allow(), serverAt("443", origin.Listener.Addr().String()))
	r.bindSecret("example.com", origin)
	if got := r.dialProxy().send("CONNECT example.com:443"); got.code != http.StatusForbidden {
		t.Errorf("covered but not allowed: got %v", got)
	}
}

func TestASwapThatCannotDialIsLogged(t *testing.T) {
	origin := httptest.NewTLSServer(http.HandlerFunc(echoKey))
	defer origin.Close()
	r := newFixture(t, allow("example.com"), fakeNetwork{})
	roots := r.bindSecret("example.com", origin)
	got := r.connect("example.com:443").tls("example.com", roots).send("GET /", "Host: example.com")
	var verdicts []string
	for _, rec := range r.records() {
		verdicts = append(verdicts, rec.Verdict)
	}
	if got.code != http.StatusBadGateway || strings.Contains(got.body, publicIP) || strings.Join(verdicts, " ") != "allowed failed closed" {
		t.Errorf("got %v; log:\n%s", got, &r.logText)
	}
}
