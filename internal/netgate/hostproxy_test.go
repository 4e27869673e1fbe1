package netgate

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

// networkWithProxy returns a network whose proxy requires the login me:hunter2, and
// quotes any other login in its error.
func networkWithProxy(t *testing.T, login string) fakeNetwork {
	proxy := serveWeb(t, func(w http.ResponseWriter, r *http.Request) {
		switch auth := r.Header.Get("Proxy-Authorization"); {
		case auth != "Basic bWU6aHVudGVyMg==":
			http.Error(w, auth, http.StatusProxyAuthRequired)
		case r.Method == http.MethodConnect:
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\nhello from ", r.Host)
		default:
			fmt.Fprint(w, "proxied ", r.RequestURI)
		}
	})
	return fakeNetwork{
		env:     map[string]string{"http_proxy": login + "@10.0.0.1:3128", "HTTPS_PROXY": "http://" + login + "@10.0.0.1:3128", "no_proxy": "near.example.test"},
		dns:     map[string][]string{"far.example.test": nil, "mixed.example.test": {publicIP, "10.0.0.2"}},
		servers: map[string]string{"10.0.0.1:3128": proxy, publicIP + ":80": serveWeb(t, echoHostAndURL)},
	}
}

func TestThroughTheHostsProxy(t *testing.T) {
	r := newFixture(t, allow("*.example.test", "far.example.test:22"), networkWithProxy(t, "me:hunter2"))
	if got, err := io.ReadAll(r.connect("far.example.test:22")); string(got) != "hello from far.example.test:22" {
		t.Errorf("tunnel: got %q, %v", got, err)
	}
	for line, want := range map[string]string{
		"GET http://far.example.test/x":   "proxied http://far.example.test/x",
		"GET http://near.example.test/x":  "near.example.test /x",
		"GET http://unlisted.test/":       "not in allowed_domains",
		"GET http://mixed.example.test/":  "private",
		"TRACE http://far.example.test/x": "TRACE would echo",
	} {
		if got := r.dialProxy().send(line); !strings.Contains(got.body, want) {
			t.Errorf("%s: got %v, want %q", line, got, want)
		}
	}
}

func TestTheProxyPasswordStaysOutside(t *testing.T) {
	r := newFixture(t, allow("far.example.test"), networkWithProxy(t, "me:stale"))
	var seen string
	for _, line := range []string{"GET http://far.example.test/", "CONNECT far.example.test:443"} {
		got := r.dialProxy().send(line)
		if got.code != http.StatusBadGateway || !strings.Contains(got.body, "407") {
			t.Errorf("%s: got %v, want a 502 that mentions 407", line, got)
		}
		seen += got.status + got.body
	}
	must(t, r.Close())
	if seen += r.logText.String(); strings.Contains(seen, "stale") || strings.Contains(seen, "Basic") {
		t.Errorf("the login is in:\n%s", seen)
	}
}

func TestAnUnusableProxySettingIsAnError(t *testing.T) {
	for _, value := range []string{"socks5://me:hunter2@proxy.test", "http://me:hunter2%zz@proxy.test", "http://"} {
		_, err := New(Options{Getenv: func(string) string { return value }})
		if !fault.IsInput(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}
