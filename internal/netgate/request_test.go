package netgate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestEveryRequestOnAConnectionIsChecked(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, echoHostAndURL)))
	w := r.dialProxy()
	// The Host header cannot choose another site at the same address.
	if got := w.send("GET http://example.test/a%2Fb?x=1;y=%zz", "Host: other.test"); got.body != "example.test /a%2Fb?x=1;y=%zz" {
		t.Errorf("got %v", got)
	}
	if got := w.send("GET http://other.test/", "Host: example.test"); got.code != http.StatusForbidden {
		t.Errorf("got %v, want 403", got)
	}
	if got := w.send("GET http://example.test/again"); got.body != "example.test /again" {
		t.Errorf("got %v", got)
	}
}

func TestTunnelledHTTPIsChecked(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, echoHostAndURL)))
	w := r.connect("example.test:80")
	if got := w.send("GET /", "Host: example.test"); got.body != "example.test /" {
		t.Errorf("got %v", got)
	}
	if got := w.send("GET /", "Host: other.test"); got.code != http.StatusForbidden {
		t.Errorf("got %v, want 403", got)
	}
}

func TestARedirectToAnUnlistedHostIsRefused(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, http.RedirectHandler("http://cdn.test/", http.StatusFound).ServeHTTP)))
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: r.addr})}}
	resp, err := client.Get("http://example.test/")
	must(t, err)
	defer resp.Body.Close()
	if blocked := r.Blocked(); resp.StatusCode != http.StatusForbidden || len(blocked) != 1 || blocked[0].Host != "cdn.test:80" {
		t.Errorf("got %s and %v", resp.Status, blocked)
	}
}

func TestRepliesStream(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "first")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})))
	w := r.dialProxy()
	fmt.Fprint(w, "GET http://example.test/ HTTP/1.1\r\nHost: example.test\r\n\r\n")
	resp, err := http.ReadResponse(w.in, nil)
	must(t, err)
	defer resp.Body.Close()
	_, err = io.ReadFull(resp.Body, make([]byte, len("first")))
	must(t, err)
	must(t, r.Close()) // with the reply still open
}

func TestAReplyThatIsCutShortDoesNotArriveAsAWholeOne(t *testing.T) {
	t.Parallel()
	server := serveWeb(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "the first half")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	r := newFixture(t, allow("a.example.test"), serverAt("80", server))
	conn := r.dialProxy()
	fmt.Fprint(conn, "GET http://a.example.test/ HTTP/1.1\r\nHost: a.example.test\r\n\r\n")
	reply, err := http.ReadResponse(conn.in, nil)
	must(t, err)
	defer reply.Body.Close()
	if body, err := io.ReadAll(reply.Body); err == nil || r.Setbacks() != (Setbacks{Failed: 1}) {
		t.Errorf("got %q, %v, and %+v", body, err, r.Setbacks())
	}
}

func TestOnlyWebSocketsUpgrade(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, func(w http.ResponseWriter, r *http.Request) {
		if protocol := r.Header.Get("Upgrade"); protocol != "" {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprintf(conn, "HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: %s\r\n\r\n", protocol)
			echo(conn)
		}
	})))
	w := r.dialProxy()
	if got := w.send("GET http://example.test/", "Host: example.test", "Connection: Upgrade", "Upgrade: h2c"); got.code != http.StatusOK {
		t.Fatalf("h2c: got %v, want a plain reply", got)
	}
	if got := w.send("GET http://example.test/", "Host: example.test", "Connection: Upgrade", "Upgrade: websocket"); got.code != http.StatusSwitchingProtocols {
		t.Fatalf("websocket: got %v", got)
	}
	fmt.Fprintln(w, "frame")
	if got, err := w.in.ReadString('\n'); got != "frame\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAnHTTPSURLIsVerified(t *testing.T) {
	origin := httptest.NewUnstartedServer(http.HandlerFunc(echoHostAndURL))
	origin.Config.ErrorLog = discardLog
	origin.StartTLS()
	defer origin.Close()
	network := serverAt("443", origin.Listener.Addr().String())

	r := newFixture(t, allow("example.com"), network)
	if got := r.dialProxy().send("GET https://example.com/"); got.code != http.StatusBadGateway || !strings.Contains(got.body, "certificate") {
		t.Errorf("an unknown CA: got %v", got)
	}
	r = newFixture(t, allow("example.com"), network)
	r.pool.origins.TLSClientConfig = origin.Client().Transport.(*http.Transport).TLSClientConfig
	if got := r.dialProxy().send("GET https://example.com/"); got.body != "example.com /" {
		t.Errorf("a trusted CA: got %v", got)
	}
}

func TestHeadersAreCapped(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, echoHostAndURL)))
	for size, want := range map[int]int{maxHeaderBytes / 2: http.StatusOK, maxHeaderBytes + 16<<10: http.StatusRequestHeaderFieldsTooLarge} {
		if got := r.dialProxy().send("GET http://example.test/", "Host: example.test", "X: "+strings.Repeat("x", size)); got.code != want {
			t.Errorf("%d bytes: got %v, want %d", size, got, want)
		}
	}
}

func TestADialEndsWithItsClient(t *testing.T) {
	started, ended := make(chan struct{}), make(chan error, 1)
	r := newFixture(t, allow("example.test"), fakeNetwork{})
	r.opts.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) {
		close(started)
		<-ctx.Done()
		ended <- ctx.Err()
		return nil, ctx.Err()
	}
	w := r.dialProxy()
	fmt.Fprint(w, "GET http://example.test/ HTTP/1.1\r\nHost: example.test\r\n\r\n")
	<-started
	w.Close()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("the dial ended with %v", err)
	}
}
