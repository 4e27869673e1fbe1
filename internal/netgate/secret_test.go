package netgate

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/websocket"
)

const strangersKey = "sk-a-strangers-0123456789abcdef"

// echoKey says whether the request had the real secret, and repeats what it had.
func echoKey(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Header.Get("X-Api-Key") == secret, " ", r.Header.Get("X-Api-Key"))
}

func TestASecretGoesOnlyToItsHostOverTLS(t *testing.T) {
	for _, entry := range []string{siteHost, siteHost + ":443"} {
		s := newSite(t, "http/1.1", allow(entry, siteHost+":80", "www."+siteHost), echoKey, boundKey)
		open := []clientConn{s.connectTLS(), s.dialDirect(siteHost, 443).tls(siteHost, s.roots)}
		for _, w := range open {
			if got := w.send("GET /", "Host: "+siteHost, "X-Api-Key: "+placeholder); got.body != "true "+placeholder {
				t.Errorf("%s: got %v", entry, got)
			}
		}
		for host, w := range map[string]clientConn{
			"www." + siteHost: s.connect("www."+siteHost+":443").tls("www."+siteHost, s.roots),
			siteHost:          s.dialProxy(),
			siteHost + ":80":  s.connect(siteHost + ":80"),
		} {
			if got := w.send("GET /", "Host: "+host, "X-Api-Key: "+placeholder); got.body != "false "+placeholder {
				t.Errorf("%s: %s: got %v", entry, host, got)
			}
		}
		must(t, s.Update(allow()))
		for _, w := range open {
			w.wantClosed()
		}
		if got := s.dialProxy().send("CONNECT " + siteHost + ":443"); got.code != http.StatusForbidden {
			t.Errorf("bound but not allowed: got %v", got)
		}
	}
}

func TestABoundHostTakesNoOtherCredential(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		foreign := func(s *site) []*http.Request {
			inTheClear := s.request("POST /upload", "", "X-Api-Key: "+strangersKey)
			inTheClear.URL.Scheme = "http"
			return []*http.Request{
				s.request("POST /upload", "", "X-Api-Key: "+strangersKey),
				s.request("POST /upload", "", "X-Api-Key: "+placeholder, "Authorization: Bearer "+strangersKey),
				s.request("POST /upload?access_token="+strangersKey, ""),
				inTheClear,
			}
		}
		s := newSite(t, protocol, allow(siteHost), echoKey, boundKey)
		for _, req := range foreign(s) {
			s.wantRefused(req, `give the secret KEY "other_credentials": true`)
		}
		s.wantPassed(s.request("POST /upload", "", "X-Api-Key: "+placeholder))
		s.wantPassed(s.request("GET /public", ""))
		must(t, s.Close())
		if strings.Contains(s.logText.String(), strangersKey) {
			t.Errorf("the log has the key:\n%s", &s.logText)
		}

		lenient := boundKey
		lenient.OtherCredentials = true
		s = newSite(t, protocol, allow(siteHost), echoKey, lenient)
		for _, req := range foreign(s) {
			s.wantPassed(req)
		}
	})
}

func TestAPlaceholderOutsideItsBindingsPathIsExplained(t *testing.T) {
	narrow := boundKey
	narrow.Domains = []string{readOrg}
	s := newSite(t, "h2", allow(siteHost), echoKey, narrow)
	s.wantPassed(s.request("GET /org/a", "", "X-Api-Key: "+placeholder))
	s.wantPassed(s.request("POST /org/a", ""))
	s.wantRefused(s.request("POST /org/a", "", "X-Api-Key: "+placeholder), "KEY is not bound to this method and path")
}

func TestABoundHostSetsNoCookieThatItWouldBeRefused(t *testing.T) {
	s := newSite(t, "h2", allow(siteHost), func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Set-Cookie"] = []string{"balancer=7", "login=" + secret}
	}, boundKey)
	if got := s.wantPassed(s.request("GET /", "")).Header["Set-Cookie"]; fmt.Sprint(got) != "[login="+placeholder+"]" {
		t.Errorf("got %q", got)
	}
}

func TestABoundHostGetsNoTraceAndNoRawTunnel(t *testing.T) {
	s := newSite(t, "http/1.1", allow(siteHost+":443"), echoKey, boundKey)
	s.wantRefused(s.request("TRACE /", ""), "TRACE")
	w := s.connect(siteHost + ":443")
	fmt.Fprint(w, "\r\nPOST / HTTP/1.1\r\n")
	w.wantClosed()
	s.wantOnlyBlocked("a host that has a secret takes only HTTP", "bind")
}

func TestNoOddReplyShowsTheSecret(t *testing.T) {
	for reply, want := range map[string]string{
		"HTTP/1.1 200 OK\r\nContent-Encoding: br\r\n\r\n" + secret:                         "cannot be checked",
		"HTTP/1.1 101 " + secret + "\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n": " 101 ",
		"HTTP/1.1 401 " + secret + "\r\n\r\n":                                              " 401 ",
		"HTTP/1.1 103 Early\r\nLink: " + secret + "\r\n\r\nHTTP/1.1 204 None\r\n\r\n":      placeholder,
		secret + "\r\n\r\n": "could not reach example.com:443",
		"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nbefore " + secret[:len(secret)*2/3]: "before ",
	} {
		s := newSite(t, "http/1.1", allow(siteHost), answerRaw(reply), boundKey)
		w := s.connectTLS()
		fmt.Fprint(w, "GET / HTTP/1.1\r\nHost: example.com\r\nConnection: upgrade, close\r\nUpgrade: websocket\r\n\r\n")
		got, _ := io.ReadAll(w) // how it ends is not the point
		must(t, s.Close())
		if !strings.Contains(string(got), want) || strings.Contains(string(got)+s.logText.String(), secret[8:16]) {
			t.Errorf("%q: got %q, want %q in it; log:\n%s", reply, got, want, &s.logText)
		}
	}
}

func TestAWebSocketGetsTheSecretAndDoesNotShowIt(t *testing.T) {
	s := newSite(t, "http/1.1", allow(siteHost), websocket.Handler(func(conn *websocket.Conn) {
		header := conn.Request().Header
		for text := ""; header.Get("X-Api-Key") == secret && websocket.Message.Receive(conn, &text) == nil; {
			_ = websocket.Message.Send(conn, text+secret+header.Get("Sec-WebSocket-Extensions"))
		}
	}).ServeHTTP, boundKey)
	conn, err := s.dialWebSocket("/", "X-Api-Key: "+placeholder, "Sec-WebSocket-Extensions: permessage-deflate")
	must(t, err)
	for _, size := range []int{0, 90, 65500, 70000} { // after scrubbing, the second and third need a longer length field
		text, got := strings.Repeat("x", size), ""
		must(t, websocket.Message.Send(conn, text))
		must(t, websocket.Message.Receive(conn, &got))
		if got != text+placeholder {
			t.Errorf("after %d bytes: %q", size, strings.TrimLeft(got, "x"))
		}
	}
}

func TestAnInspectedHostThatCannotBeDialledIsLogged(t *testing.T) {
	s := newSite(t, "h2", allow(siteHost), echoKey, boundKey)
	s.origin.Close()
	got := s.do(s.request("GET /", ""))
	var verdicts []string
	for _, rec := range s.records() {
		verdicts = append(verdicts, rec.Verdict)
	}
	if got.StatusCode != http.StatusBadGateway || strings.Contains(got.text, publicIP) || strings.Join(verdicts, " ") != "allowed failed closed" {
		t.Errorf("got %s %q; log:\n%s", got.Status, got.text, &s.logText)
	}
}
