package netgate

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/test/prereq"
)

func TestCloseEndsEverything(t *testing.T) {
	r := newFixture(t, allow("example.test", "example.test:7"), serverAt("7", serveTCP(t, echo)))
	open := []clientConn{r.dialProxy(), r.connect("example.test:7"), r.connect("example.test:80"), r.dialDirect("example.test", 7), r.dialDirect("example.test", 80)}
	must(t, r.Close())
	for _, w := range open {
		w.wantClosed()
	}
	if _, err := r.Attach(newFakeNamespace().inside()); err == nil || r.namespace.count() > 0 {
		t.Errorf("%d listeners are left; attaching another container: %v", r.namespace.count(), err)
	}
}

func TestConnectionsAreCapped(t *testing.T) {
	r := newFixture(t, allow("example.test"), serverAt("80", serveWeb(t, echoHostAndURL)))
	first := r.dialProxy()
	for range maxConnections - 1 {
		r.dialProxy()
	}
	if got := r.dialProxy().send("GET http://example.test/"); got.code != http.StatusServiceUnavailable || !strings.Contains(got.body, "2048 connections") {
		t.Fatalf("over the limit: got %v", got)
	}
	first.Close()
	for tries := 0; r.dialProxy().send("GET http://example.test/").code != http.StatusOK; tries++ {
		if tries == 200 {
			t.Fatal("a closed connection kept its slot")
		}
	}
}

func TestTheLogHoldsHostsAlone(t *testing.T) {
	r := newFixture(t, allow("*.example.test"), serverAt("80", serveWeb(t, echoHostAndURL)))
	w := r.dialProxy()
	for _, host := range []string{"a.example.test", "unlisted.test"} {
		w.send("GET http://hunter2@"+host+"/hunter2?hunter2", "Host: "+host, "Authorization: hunter2")
	}
	var got []string
	log := r.records()
	for _, rec := range log {
		got = append(got, fmt.Sprintf("%s:%d %s %s%s", rec.Host, rec.Port, rec.Verdict, rec.Rule, rec.Reason))
	}
	const want = "a.example.test:80 allowed *.example.test|a.example.test:80 closed |unlisted.test:80 blocked not in allowed_domains"
	if strings.Join(got, "|") != want || *log[1].Sent == 0 || *log[1].Received == 0 || strings.Contains(r.logText.String(), "hunter2") {
		t.Errorf("log:\n%s", &r.logText)
	}
}

func TestAFloodIsBoundedAndHidesNoOtherVerdict(t *testing.T) {
	var log bytes.Buffer
	j, long := newDecisionLog(&log, time.Now), strings.Repeat("x", 200)
	for i := range 40_000 {
		j.refused(rule.Target{Host: fmt.Sprint(long, i), Port: 443}, forbidden("no", "fix"))
	}
	j.allowed(rule.Target{Host: "later.test", Port: 443}, "later.test")
	must(t, j.close())
	if log.Len() > maxLogBytes+1024 || len(j.blockedHosts()) != maxBlocked {
		t.Errorf("%d bytes of log, %d hosts", log.Len(), len(j.blockedHosts()))
	}
	if tail := log.String()[log.Len()-400:]; !strings.Contains(tail, "later.test") || !strings.Contains(tail, "were left out") {
		t.Errorf("the log ends with %s", tail)
	}
}

func TestALogErrorIsReported(t *testing.T) {
	_, broken := io.Pipe()
	broken.Close()
	j := newDecisionLog(broken, time.Now)
	j.allowed(rule.Target{}, "")
	if err := j.close(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestCurlFollowsProxyEnv(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		prereq.Missing(t, "curl is not installed")
	}
	origin := httptest.NewTLSServer(http.HandlerFunc(echoHostAndURL))
	defer origin.Close()
	r := newFixture(t, allow("example.test"), serverAt("443", origin.Listener.Addr().String()))
	for url, want := range map[string]string{
		"https://example.test/x": "example.test /x",
		"https://unlisted.test/": "laneward allow --lane fix-login unlisted.test",
		origin.URL + "/local":    " /local",
	} {
		cmd := exec.Command("curl", "--disable", "--silent", "--insecure", "--include", url)
		cmd.Env = ProxyEnv(r.addr)
		if out, err := cmd.Output(); !strings.Contains(string(out), want) {
			t.Errorf("curl %s: got %q, %v; want %q", url, out, err, want)
		}
	}
}

func TestRequestsWaitTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, err := New(Options{Getenv: func(string) string { return "" }})
		must(t, err)
		defer g.Close()
		lane, conn := net.Pipe()
		g.serveConn(&client{Conn: conn, ctx: g.ctx, release: func() {}})
		w, start := clientConn{lane, t, bufio.NewReader(lane)}, time.Now()
		for _, c := range []struct {
			requests int
			took     time.Duration // by the test's own clock
		}{{maxBurst, 0}, {maxPerSecond, time.Second}} {
			for range c.requests {
				w.send("GET http://unlisted.test/")
			}
			if took := time.Since(start).Round(10 * time.Millisecond); took != c.took {
				t.Errorf("%d requests took %v, want %v", c.requests, took, c.took)
			}
		}
	})
}
