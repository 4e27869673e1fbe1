package netgate

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

// company is a network whose proxy wants me:hunter2, and quotes any other login.
func company(t *testing.T, login string) world {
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
	return world{
		env:     map[string]string{"http_proxy": login + "@10.0.0.1:3128", "HTTPS_PROXY": "http://" + login + "@10.0.0.1:3128", "no_proxy": "near.example.test"},
		dns:     map[string][]string{"far.example.test": nil, "mixed.example.test": {public, "10.0.0.2"}},
		servers: map[string]string{"10.0.0.1:3128": proxy, public + ":80": serveWeb(t, describe)},
	}
}

func TestChaining(t *testing.T) {
	r := newRig(t, allow("*.example.test", "far.example.test:22"), company(t, "me:hunter2"))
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
		if got := r.wire().send(line); !strings.Contains(got.body, want) {
			t.Errorf("%s: got %v, want %q", line, got, want)
		}
	}
}

func TestTheProxyPasswordStaysOutside(t *testing.T) {
	r := newRig(t, allow("far.example.test"), company(t, "me:stale"))
	var seen string
	for _, line := range []string{"GET http://far.example.test/", "CONNECT far.example.test:443"} {
		got := r.wire().send(line)
		if got.code != http.StatusBadGateway || !strings.Contains(got.body, "407") {
			t.Errorf("%s: got %v, want a 502 that mentions 407", line, got)
		}
		seen += got.status + got.body
	}
	must(t, r.Close())
	if seen += r.log.String(); strings.Contains(seen, "stale") || strings.Contains(seen, "Basic") {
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
