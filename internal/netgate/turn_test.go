package netgate

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/websocket"

	"github.com/laneward/laneward/internal/netgate/meter"
)

const (
	plainTurn  = `{"model": "m", "messages": [{"role": "user", "content": "hello"}]}`
	fetchTurn  = `{"model": "m", "tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}`
	searchTurn = `{"model": "m", "tools": [{"type": "web_search_20250305", "name": "web_search"}]}`
)

func withAPI(kind string, widened ...string) Policy {
	return Policy{Allowed: widened, API: API{Kind: kind, Host: siteHost, Widened: widened}}
}

// newAPI returns a site whose client is the agent.
func newAPI(t testing.TB, protocol string, p Policy, handler http.HandlerFunc) *site {
	key := boundKey
	key.AgentOnly = true
	s := newSite(t, protocol, p, handler, key)
	s.become(true)
	return s
}

func (s *site) turn(body string, headers ...string) *http.Request {
	return s.request("POST /v1/messages?beta=true", body, append(headers, "Content-Type: application/json", "X-Api-Key: "+placeholder)...)
}

func echoBody(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

func gzipped(text string) string {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = io.WriteString(z, text)
	z.Close()
	return packed.String()
}

func TestTheAPITakesOnlyTurns(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newAPI(t, protocol, withAPI("anthropic"), echoBody)
		waysOut := func() []*http.Request {
			return []*http.Request{
				s.request("POST /v1/files", "the repository"), s.request("POST /v1/messages/batches", "{}"),
				s.turn(fetchTurn), s.turn(gzipped(fetchTurn), "Content-Encoding: gzip"), s.turn("{"),
				s.turn(plainTurn, "X-HTTP-Method-Override: PUT"), s.request("GET /v1/models?_method=POST", ""),
			}
		}
		for _, req := range waysOut() {
			s.wantRefused(req, "To allow it: laneward allow")
		}
		s.wantRefused(s.turn(plainTurn, "Authorization: Bearer "+strangersKey), "credential")
		if got := s.wantPassed(s.turn(gzipped(plainTurn), "Content-Encoding: gzip")); got.text != gzipped(plainTurn) {
			t.Errorf("the body changed on its way, to %q", got.text)
		}

		must(t, s.Update(withAPI("anthropic", siteHost)))
		for _, req := range waysOut() {
			s.wantPassed(req)
		}
	})
}

func TestAnEntryWithAPathAddsToTheAPIButTurnsAreStillRead(t *testing.T) {
	s := newAPI(t, "h2", withAPI("anthropic", "POST "+siteHost+"/v1/"), echoBody)
	s.wantPassed(s.request("POST /v1/files", "a file"))
	s.wantRefused(s.turn(fetchTurn), "web_fetch")
	for _, path := range []string{"/v1/%6dessages", "/v1/messages/", "/v1//messages", "/v1/MESSAGES", "/v1/messages;x"} {
		s.wantRefused(s.request("POST "+path, fetchTurn), "send the repository anywhere")
	}
	got := s.connectTLS().send("POST /v1/messages", "Host: "+siteHost, "Upgrade: websocket", "Content-Type: text/plain")
	if got.code != http.StatusUnsupportedMediaType {
		t.Errorf("a turn that asks for an upgrade was not read: %v", got)
	}

	must(t, s.Update(withAPI("openai", "GET,POST "+siteHost+"/v1/")))
	s.wantRefused(s.request("POST /v1/alpha/search", "{}"), "vendor_search")
	if _, err := s.dialWebSocket("/v1/realtime"); err == nil || len(s.takeHeard()) > 0 {
		t.Errorf("a WebSocket that would not be read: got %v", err)
	}
}

func TestTheAllowlistDoesNotWidenTheAPI(t *testing.T) {
	p := withAPI("anthropic")
	p.Allowed = []string{siteHost, siteHost + ":8443"}
	s := newAPI(t, "h2", p, echoBody)
	s.wantRefused(s.request("POST /v1/files", "a file"), "takes only model turns")
	for _, line := range []string{"CONNECT example.com:8443", "POST http://example.com/v1/messages"} {
		if got := s.dialProxy().send(line); got.code != http.StatusForbidden {
			t.Errorf("%s: got %v", line, got)
		}
	}
	if got := s.dialProxy().send("POST https://example.com/v1/files"); got.code != http.StatusForbidden {
		t.Errorf("an https URL sent to the proxy: got %v", got)
	}
	if got := s.connect("example.com:443").send("POST /v1/messages", "Host: example.com:443"); got.code != http.StatusForbidden {
		t.Errorf("a turn in the clear: got %v", got)
	}

	p.API.Revoked = true
	must(t, s.Update(p))
	if got := s.dialProxy().send("CONNECT example.com:443"); !strings.Contains(got.body, "'GET example.com/v1/models'") {
		t.Errorf("revoked: got %v", got)
	}
}

func TestOnlyTheAgentReachesTheAPI(t *testing.T) {
	s := newAPI(t, "http/1.1", withAPI("anthropic"), echoKey)
	agents := s.dialDirect(siteHost, 443).tls(siteHost, s.roots)
	s.become(false)
	if got := s.dialProxy().send("CONNECT example.com:443"); !strings.Contains(got.body, "send the repository anywhere") || len(s.currentPolicy().ports(siteHost, false)) > 0 {
		t.Errorf("a check: got %v", got)
	}
	if got := agents.send("GET /v1/models", "Host: "+siteHost, "X-Api-Key: "+placeholder); got.body != "true "+placeholder {
		t.Errorf("the agent, meanwhile: got %v", got)
	}
}

func TestVendorSearchNeedsAnOptIn(t *testing.T) {
	p := withAPI("anthropic")
	s := newAPI(t, "h2", p, echoBody)
	s.wantRefused(s.turn(searchTurn), `"vendor_search": true`)
	p.API.Search = true
	must(t, s.Update(p))
	s.wantPassed(s.turn(searchTurn))
	s.wantRefused(s.turn(fetchTurn), "web_fetch")

	must(t, s.Update(withAPI("openai")))
	s.wantRefused(s.request("POST /v1/alpha/search", "{}"), `"vendor_search": true`)
}

func TestATurnOutlivesAnAllowButNotARevoke(t *testing.T) {
	p := withAPI("anthropic")
	more := make(chan string)
	s := newAPI(t, "h2", p, func(w http.ResponseWriter, r *http.Request) {
		flush(w, "")
		flush(w, <-more)
		<-r.Context().Done()
	})
	body := s.open(s.turn(plainTurn)).Body
	p.Allowed = []string{"other.test"}
	must(t, s.Update(p))
	more <- "event\n"
	expect(t, body, "event\n")
	p.API.Revoked = true
	must(t, s.Update(p))
	if _, err := io.ReadAll(body); err == nil {
		t.Error("a cut reply looks whole")
	}
}

func TestWebSocketTurnsAreRead(t *testing.T) {
	heard := make(chan string, 2)
	s := newAPI(t, "http/1.1", withAPI("openai", "GET "+siteHost+"/v1/"), websocket.Handler(func(conn *websocket.Conn) {
		defer close(heard)
		for text := ""; websocket.Message.Receive(conn, &text) == nil; {
			heard <- text
			_ = websocket.Message.Send(conn, "key "+secret)
		}
	}).ServeHTTP)
	conn, err := s.dialWebSocket("/v1/responses", "Authorization: Bearer "+placeholder, "Upgrade: websocket")
	must(t, err)
	const turn = `{"type": "response.create", "input": "hello"}`
	for _, step := range [][2]string{{turn, "key " + placeholder}, {`{"type": "response.create", "tools": [{"type": "mcp"}]}`, "mcp"}} {
		var got string
		must(t, websocket.Message.Send(conn, step[0]))
		must(t, websocket.Message.Receive(conn, &got))
		if !strings.Contains(got, step[1]) {
			t.Errorf("%s: got %q", step[0], got)
		}
	}
	if first, second := <-heard, <-heard; first != turn || second != "" {
		t.Errorf("the origin heard %q and %q", first, second)
	}
	if blocked := s.Blocked(); len(blocked) != 1 || blocked[0].Path != "/v1/responses" {
		t.Errorf("got %+v", blocked)
	}
}

// eachRoute runs a benchmark on the ways from a client to an origin.
func eachRoute(b *testing.B, handler http.HandlerFunc, run func(b *testing.B, s *site, turn func(body string) *http.Request)) {
	for _, protocol := range []string{"http/1.1", "h2"} {
		for _, route := range []string{"direct", "gate"} {
			b.Run(protocol+"/"+route, func(b *testing.B) {
				s := newAPI(b, protocol, withAPI("anthropic"), handler)
				s.meterWith(meter.Unlimited)
				host := siteHost
				if route == "direct" {
					s.client, host = s.origin.Client(), s.origin.Listener.Addr().String()
				}
				run(b, s, func(body string) *http.Request {
					req := s.turn(body)
					req.URL.Host = host
					return req
				})
			})
		}
	}
}

// BenchmarkEvent times an event from the origin's write to the lane's read.
func BenchmarkEvent(b *testing.B) {
	event := "data: " + strings.Repeat("some words ", 18) + "\n\n"
	next := make(chan bool)
	eachRoute(b, func(w http.ResponseWriter, _ *http.Request) {
		flush(w, "")
		for <-next {
			flush(w, event)
		}
	}, func(b *testing.B, s *site, turn func(string) *http.Request) {
		body := s.open(turn(plainTurn)).Body
		for b.Loop() {
			next <- true
			expect(b, body, event)
		}
		next <- false
	})
}

// BenchmarkTurn times a request of 1 MB, in a thousand messages, until its empty reply.
func BenchmarkTurn(b *testing.B) {
	message := `{"role": "user", "content": [{"type": "text", "text": "` + strings.Repeat(`if x == \"word\" {\n`, 47) + `"}]}`
	body := `{"model": "m", "messages": [` + strings.Repeat(message+",", 1000) + message + `]}`
	eachRoute(b, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}, func(b *testing.B, s *site, turn func(string) *http.Request) {
		for b.Loop() {
			s.wantPassed(turn(body))
		}
	})
}
