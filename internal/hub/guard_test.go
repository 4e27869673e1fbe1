package hub

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

func TestEveryRouteNeedsTheToken(t *testing.T) {
	f := newFixture(t)
	requests := []string{"GET /", "GET /unknown", "GET /web/", "GET /lanes?token=" + testToken}
	for pattern := range new(Hub).routes() {
		requests = append(requests, strings.ReplaceAll(pattern, "{id}", "a"))
	}
	for _, request := range requests {
		for _, authorization := range []string{"", "Bearer ", "Bearer " + testToken[1:], "Basic " + testToken, testToken} {
			refusal := f.expect(401, request, f.newLane(nil), "Authorization", authorization)
			if refusal.header.Get("WWW-Authenticate") == "" {
				t.Errorf("%s names no scheme", request)
			}
		}
	}
	if got := f.expect(200, "GET /lanes", "", "Authorization", "bearer  "+testToken).body; got != "[]\n" {
		t.Errorf("refused requests left %s", got)
	}
}

func TestAHubWithoutATokenOrSecretRefusesEveryone(t *testing.T) {
	f := newFixture(t)
	f.start("", "a-secret")
	f.expect(401, "GET /lanes", "", "Authorization", "Bearer ")
	f.start(testToken, "")
	f.expect(401, "GET /lanes", "")
}

func TestOnlyLoopbackNamesAreServed(t *testing.T) {
	f := newFixture(t)
	for _, host := range []string{"other.example.test", "localhost.example.test", "127.0.0.1.example.test:8787"} {
		f.expect(403, "GET /lanes", "", "Host", host)
		f.expect(403, "GET /", "", "Host", host, "Accept", "text/html")
	}
	for _, host := range []string{"localhost", "LocalHost:9000", "127.0.0.1:9000"} {
		f.expect(200, "GET /lanes", "", "Host", host)
	}
}

func TestOnlyTheHubsOwnOriginIsServed(t *testing.T) {
	f := newFixture(t)
	for _, origin := range []string{"null", "http://127.0.0.1:1", "http://other.example.test", strings.Replace(f.server.URL, "http", "https", 1)} {
		f.expect(403, "POST /lanes", f.newLane(nil), "Origin", origin)
		f.expect(403, "POST /greeting", "{}", "Origin", origin)
	}
	f.expect(201, "POST /lanes", f.newLane(nil), "Origin", f.server.URL)
}

func TestRefusalsHaveTheSecurityHeadersToo(t *testing.T) {
	f := newFixture(t)
	for _, a := range []answer{f.get("/lanes"), f.expect(401, "GET /lanes", "", "Authorization", ""), f.expect(403, "GET /lanes", "", "Origin", "null")} {
		if !strings.Contains(a.header.Get("Content-Security-Policy"), "default-src 'none'") || a.header.Get("Cache-Control") != "no-store" {
			t.Errorf("got %v", a.header)
		}
	}
}

func TestTokenIsMadeOnceAndKeptPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	tokens := make([]string, 4)
	var group sync.WaitGroup
	for i := range tokens {
		group.Go(func() { tokens[i], _ = Token(path) })
	}
	group.Wait()
	if len(tokens[0]) < 20 || len(slices.Compact(tokens)) != 1 {
		t.Errorf("got %q", tokens)
	}
	if err := os.Chmod(path, 0o640); err != nil {
		t.Fatal(err)
	}
	if token, err := Token(path); token != "" || !fault.IsInput(err) {
		t.Errorf("from a file that others can read: got %q, %v", token, err)
	}
}

func TestATokenThatThePersonWroteIsChecked(t *testing.T) {
	for text, want := range map[string]string{textfile.BOM + testToken + "\r\n": testToken, "": "", "short": "", testToken + " " + testToken: ""} {
		path := filepath.Join(t.TempDir(), "token")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Token(path); got != want || fault.IsInput(err) != (want == "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}
