package netgate

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/netgate/netlog"
)

func TestUpdateClosesWhatItNoLongerAllows(t *testing.T) {
	const mapping = "a.test:443=192.0.2.1:443"
	for name, c := range map[string]struct {
		before, after Policy
		stays         bool
	}{
		"revoked":              {allow("a.test"), allow("b.test"), false},
		"allowed by another":   {allow("x.a.test", "a.test"), allow("a.test:443"), true},
		"narrowed to TLS":      {allow("a.test:443"), allow("a.test"), false},
		"no longer private":    {Policy{Allowed: []string{"a.test"}, Private: []string{"a.test"}}, allow("a.test"), false},
		"no longer mapped":     {Policy{Allowed: []string{"a.test"}, MapHosts: []string{mapping}}, allow("a.test"), false},
		"another host revoked": {allow("a.test", "b.test"), allow("a.test"), true},
	} {
		t.Run(name, func(t *testing.T) {
			origin := serveTCP(t, echo)
			r := newFixture(t, c.before, fakeNetwork{servers: map[string]string{publicIP + ":443": origin, "192.0.2.1:443": origin}})
			open, opening := []clientConn{r.connect("a.test:443"), r.dialDirect("a.test", 443)}, hello("a.test")
			for _, w := range open {
				_, _ = w.Write(opening)
				_, err := w.in.Discard(len(opening))
				must(t, err)
			}
			must(t, r.Update(c.after))
			for _, w := range open {
				if c.stays {
					w.wantEcho()
				} else {
					w.wantClosed()
				}
			}
			logged := slices.ContainsFunc(r.records(), func(rec netlog.Record) bool { return rec.Reason == revokedRefusal.reason })
			if logged == c.stays || len(r.Blocked()) > 0 {
				t.Errorf("blocked %v; log:\n%s", r.Blocked(), &r.logText)
			}
		})
	}
}

func TestRevokeEndsHTTPAtBothEnds(t *testing.T) {
	for name, reply := range map[string]string{
		"an idle pooled connection": "200 OK\r\nContent-Length: 5\r\n\r\nlast\n",
		"a stream":                  "200 OK\r\nContent-Length: 500\r\n\r\nlast\n",
		"a WebSocket":               "101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\nlast\n",
	} {
		t.Run(name, func(t *testing.T) {
			hungUp := make(chan struct{})
			r := newFixture(t, allow("a.test"), serverAt("80", serveTCP(t, func(conn net.Conn) {
				defer close(hungUp)
				_, _ = http.ReadRequest(bufio.NewReader(conn))
				fmt.Fprint(conn, "HTTP/1.1 "+reply)
				clientConn{conn, t, bufio.NewReader(conn)}.wantClosed()
			})))
			w := r.dialProxy()
			fmt.Fprint(w, "GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			for line := ""; line != "last\n"; {
				var err error
				line, err = w.in.ReadString('\n')
				must(t, err)
			}
			must(t, r.Update(allow()))
			<-hungUp
			if name != "an idle pooled connection" {
				w.wantClosed()
			}
			if got := r.dialProxy().send("GET http://a.test/"); got.code != http.StatusForbidden {
				t.Errorf("a new request: got %v", got)
			}
		})
	}
}

func TestRevokeCatchesAConnectionInTheMaking(t *testing.T) {
	r := newFixture(t, allow("a.test:7"), serverAt("7", serveTCP(t, echo)))
	dial, dialling := r.opts.Dial, make(chan struct{})
	r.opts.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		close(dialling)
		<-ctx.Done()
		return dial(context.WithoutCancel(ctx), network, address)
	}
	r.attach()
	w := r.dialProxy()
	fmt.Fprint(w, "CONNECT a.test:7 HTTP/1.1\r\n\r\nping")
	<-dialling
	must(t, r.Update(allow()))
	if got, _ := io.ReadAll(w); len(got) > 0 && string(got) != connectReply {
		t.Errorf("got %q", got)
	}
}

func TestAHostAllowedLaterLosesItsAdvice(t *testing.T) {
	r := newFixture(t, allow(), serverAt("80", serveWeb(t, echoHostAndURL)))
	for _, name := range []string{"a.test", "b.test"} {
		r.dialProxy().send("GET http://" + name + "/")
		_, _ = r.resolver("udp").LookupHost(t.Context(), name+".")
	}
	must(t, r.Update(allow("a.test")))
	if got := r.dialProxy().send("GET http://a.test/"); got.code != http.StatusOK {
		t.Errorf("got %v", got)
	}
	if b := r.Blocked(); len(b) != 2 || b[0].Host != "b.test:80" || b[1].Host != "b.test" {
		t.Errorf("blocked %v", b)
	}
}

func TestABadUpdateChangesNothing(t *testing.T) {
	r := newFixture(t, allow("a.test:7"), serverAt("7", serveTCP(t, echo)))
	open := r.connect("a.test:7")
	if err := r.Update(allow("*.com")); err == nil {
		t.Error("a wildcard over a public suffix was accepted")
	}
	open.wantEcho()
	r.connect("a.test:7").wantEcho()
}
