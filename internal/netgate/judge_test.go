package netgate

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/laneward/laneward/internal/netgate/netlog"
)

const readOrg = "GET,HEAD " + siteHost + "/org/"

func TestOnlyListedMethodsAndPathsPass(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newSite(t, protocol, allow(readOrg, "POST "+siteHost+"/org/app/fetch"), echoHostAndURL)
		for _, scheme := range []string{"https", "http"} {
			request := func(line string) *http.Request {
				req := s.request(line, "")
				req.URL.Scheme = scheme
				return req
			}
			got := s.wantPassed(request("GET /org/@a%2fb?x=1;y=%zz"))
			if got.text != siteHost+" /org/@a%2fb?x=1;y=%zz" || scheme == "https" && (got.ProtoMajor == 2) != (protocol == "h2") {
				t.Errorf("got %q over %s", got.text, got.Proto)
			}
			s.wantPassed(request("HEAD /org/"))
			s.wantPassed(request("POST /org/app/fetch"))
			for _, line := range []string{
				"PUT /org/app", "POST /org/app/push", "get /org/app", "GET /", "GET /organ/", "GET /org/../other",
				"GET /org/%2e%2e/other", "GET /org/..%2fother", "GET /org%2fapp", "POST /org/app/fetch/../push",
			} {
				s.wantRefused(request(line), "no entry of allowed_domains has this method and path")
			}
			s.wantRefused(request("GET /org/%2e./x"), "a . or .. segment")
		}
	})
}

func TestARequestCannotDisguiseItself(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newSite(t, protocol, allow(readOrg), echoHostAndURL)
		disguised := func() []*http.Request {
			return []*http.Request{
				s.request("GET /org/a", "the repository"),
				s.request("GET /org/a", "", "X-HTTP-Method-Override: PUT"),
				s.request("GET /org/a", "", "X_Original_URL: /other"),
				s.request("GET /org/a?x;%5Fmethod=PUT", ""),
			}
		}
		for _, req := range disguised() {
			s.wantRefused(req, "opens the whole host")
		}
		must(t, s.Update(allow(readOrg, siteHost)))
		for _, req := range disguised() {
			s.wantPassed(req)
		}
	})
}

func TestEveryRequestMustNameItsTunnelsHost(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newSite(t, protocol, allow(readOrg, "www."+siteHost), echoHostAndURL)
		for name, passes := range map[string]bool{"EXAMPLE.com.:443": true, siteHost: true, "www." + siteHost: false, siteHost + ":8443": false} {
			req := s.request("GET /org/", "")
			req.Host = name
			if passes {
				s.wantPassed(req)
			} else {
				s.wantRefused(req, "Host header differs")
			}
		}
	})
}

func TestRequestLinesThatLeadElsewhere(t *testing.T) {
	s := newSite(t, "http/1.1", allow(siteHost+"/org/", "www."+siteHost), echoHostAndURL)
	for _, line := range []string{
		"GET https://www.example.com/org/", "GET http://www.example.com/org/", "GET https:https://www.example.com/org/",
		"CONNECT example.com:443", "CONNECT www.example.com:443", "CONNECT /org/", "OPTIONS *",
	} {
		if got := s.connectTLS().send(line, "Host: "+siteHost); got.code < 400 {
			t.Errorf("%s: got %v", line, got)
		}
	}
	if heard := s.takeHeard(); len(heard) > 0 {
		t.Errorf("the origin heard %q", heard)
	}
	if got := s.connectTLS().send("GET https://example.com/org/", "Host: www.example.com"); got.body != siteHost+" /org/" {
		t.Errorf("got %v", got)
	}
}

func (s *site) dialWebSocket(path string, headers ...string) (*websocket.Conn, error) {
	config, err := websocket.NewConfig("wss://"+siteHost+path, "https://"+siteHost)
	must(s.t, err)
	config.Header = s.request("GET /", "", headers...).Header
	return websocket.NewClient(config, s.connectTLS())
}

func TestAWebSocketsHandshakeIsJudged(t *testing.T) {
	s := newSite(t, "http/1.1", allow(readOrg), websocket.Handler(func(conn *websocket.Conn) { _, _ = io.Copy(conn, conn) }).ServeHTTP)
	if _, err := s.dialWebSocket("/other"); err == nil || len(s.takeHeard()) > 0 {
		t.Errorf("another path: got %v", err)
	}
	conn, err := s.dialWebSocket("/org/live")
	must(t, err)
	fmt.Fprint(conn, "ping")
	expect(t, conn, "ping")
	must(t, s.Update(allow("GET "+siteHost+"/docs/")))
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Error("the WebSocket outlived its entry")
	}
}

func TestARefusedRequestIsNamedWithoutItsQuery(t *testing.T) {
	s := newSite(t, "h2", allow(readOrg), echoHostAndURL)
	const entry, fix = "PUT example.com/org/it's", `laneward allow --lane fix-login 'PUT example.com/org/it'\''s'`
	for range 2 {
		s.wantRefused(s.request("PUT /org/it's?token=hunter2", ""), "Laneward blocked PUT example.com:443/org/it's: no entry of allowed_domains has this method and path; the host is read-only")
	}
	s.wantPassed(s.request("GET /org/private-name", ""))
	blocked := s.Blocked()
	if len(blocked) != 1 || blocked[0] != (Blocked{"example.com:443", "PUT", "/org/it's", blocked[0].Reason, 2, fix, entry}) {
		t.Fatalf("got %+v", blocked)
	}

	must(t, s.Update(allow(readOrg, entry)))
	s.wantPassed(s.request("PUT /org/it's", ""))
	if len(s.Blocked()) > 0 {
		t.Errorf("after the allow: %+v", s.Blocked())
	}
	must(t, s.Close())
	if log := s.logText.String(); strings.Contains(log, "hunter2") || strings.Contains(log, "private-name") {
		t.Errorf("the log says too much:\n%s", log)
	}
	summary, err := netlog.Summarize(&s.logText)
	must(t, err)
	want := []netlog.RefusedRequest{{Method: "PUT", Path: "/org/it's", Reason: blocked[0].Reason, Entry: entry, Count: 2}}
	if host := summary.Hosts[0]; !reflect.DeepEqual(host.Refused, want) || host.Allowed != 2 || host.Sent == 0 || host.Received == 0 {
		t.Errorf("got %+v", host)
	}
}

func TestATokenInARefusedPathIsNotShown(t *testing.T) {
	const token = "mAdeUp7x2KqLw9Zr4TbV"
	s := newSite(t, "h2", allow(readOrg), echoHostAndURL)
	publish := func() *http.Request { return s.request("PUT /org/"+token+"/left-pad", "") }
	s.wantRefused(publish(), "PUT example.com:443/org/*: ")
	blocked := s.Blocked()
	must(t, s.Update(allow(readOrg, blocked[0].Entry)))
	s.wantPassed(publish())
	must(t, s.Close())
	if shown := fmt.Sprint(blocked) + s.logText.String(); strings.Contains(shown, token) {
		t.Errorf("the token is in %s", shown)
	}
}

func TestOneHostCannotFillTheListOfRefusals(t *testing.T) {
	s := newSite(t, "h2", allow(readOrg), echoHostAndURL)
	for i := range 2 * maxBlocked {
		s.do(s.request(fmt.Sprintf("GET /%d/%s", i, strings.Repeat("x", 500)), ""))
	}
	s.dialProxy().send("CONNECT other.test:443")
	blocked := s.Blocked()
	if len(blocked) != netlog.MaxPerHost+1 || len(blocked[0].Path) != 200 || blocked[netlog.MaxPerHost].Host != "other.test:443" {
		t.Errorf("got %+v", blocked)
	}
}

func TestARevokeEndsOnlyTheRequestsThatItForbids(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		more := make(chan string)
		s := newSite(t, protocol, allow(readOrg, "GET "+siteHost+"/docs/"), func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/org/" {
				flush(w, "open")
				flush(w, <-more)
			} else {
				holdOpen(w, r)
			}
		})
		kept, cut := s.open(s.request("GET /org/", "")), s.open(s.request("GET /docs/", ""))
		must(t, s.Update(allow(readOrg)))
		if _, err := io.ReadAll(cut.Body); err == nil {
			t.Error("a cut reply looks whole")
		}
		more <- " still"
		expect(t, kept.Body, "open still")
	})
}

func TestNarrowingAPlainEntryClosesItsTunnels(t *testing.T) {
	s := newSite(t, "http/1.1", allow(siteHost), echoHostAndURL)
	w := s.connectTLS()
	if got := w.send("PUT /other", "Host: "+siteHost); got.code != http.StatusOK {
		t.Fatalf("got %v", got)
	}
	if !w.Conn.(*tls.Conn).ConnectionState().PeerCertificates[0].Equal(s.origin.Certificate()) {
		t.Error("the gate ended TLS under a plain entry")
	}
	must(t, s.Update(allow(readOrg)))
	w.wantClosed()
}

func TestRangesAndCompressionPassUntouched(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newSite(t, protocol, allow(readOrg), func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader([]byte("0123456789")))
		})
		got := s.wantPassed(s.request("GET /org/a", "", "Range: bytes=2-4", "Accept-Encoding: br"))
		if got.StatusCode != http.StatusPartialContent || got.text != "234" || got.Header.Get("Content-Encoding") != "br" {
			t.Errorf("got %s %q with %v", got.Status, got.text, got.Header)
		}
	})
}

func TestAToolsRequestIsCheckedBeforeItIsSent(t *testing.T) {
	r := newFixture(t, Policy{Allowed: []string{readOrg}, API: API{Kind: "anthropic", Host: "api.test"}}, fakeNetwork{})
	for line, want := range map[string]string{
		"GET example.com/org/a": "", " example.com/other": "", "PUT example.com/org/a": "PUT example.com/org/a",
		" other.test": "other.test", "POST api.test/v1/messages": "",
	} {
		method, url, _ := strings.Cut(line, " ")
		if entry, _, err := r.Unlisted(method, url); entry != want || err != nil {
			t.Errorf("%s: got %q, %v", line, entry, err)
		}
	}
}
