package model

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// request makes a request from a line such as "POST /v1/messages", and headers as names and values.
func request(line, body string, headers ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header[headers[i]] = strings.Split(headers[i+1], "\n")
	}
	return r
}

func TestNamed(t *testing.T) {
	if Named("anthropic") != anthropic || Named("openai") != openAI || Named("") != nil || Named("OpenAI") != nil {
		t.Error("a name has the wrong API")
	}
}

func TestServes(t *testing.T) {
	claude, codex, searching := Terms{API: anthropic}, Terms{API: openAI}, Terms{API: openAI, Search: true}
	for _, c := range []struct {
		terms         Terms
		line, upgrade string
		want          bool
	}{
		{claude, "POST /v1/messages?beta=true", "", true},
		{claude, "POST /v1/messages/count_tokens", "", true},
		{claude, "GET /v1/models/claude-opus-4.1", "", true},
		{claude, "GET /api/claude_code/policy_limits", "", true},
		{claude, "PUT /api/claude_code/settings", "", false},
		{claude, "post /v1/messages", "", false},
		{claude, "POST /v1/messages", "websocket", false},
		{claude, "POST /v1/messages/", "", false},
		{claude, "POST /v1/messages/batches", "", false},
		{claude, "POST /v1/messages/../files", "", false},
		{claude, "POST /v1/files/../messages", "", false},
		{claude, "POST /v1/%6dessages", "", false},
		{claude, "POST /v1%2Fmessages", "", false},
		{claude, "POST /v1/messages;x", "", false},
		{claude, "POST /v1/files", "", false},
		{claude, "POST /v1/responses", "", false},
		{claude, "GET /v1/models/", "", false},
		{claude, "GET /v1/models/..", "", false},
		{claude, "GET /v1/models/a/b", "", false},
		{claude, "GET /v1/models/a%2F..%2F..%2Ffiles", "", false},
		{codex, "POST /v1/responses", "", true},
		{codex, "POST /v1/responses/compact", "", true},
		{codex, "GET /v1/responses", "WebSocket", true},
		{codex, "GET /v1/responses", "", false},
		{codex, "GET /v1/responses", "websocket\nh2c", false},
		{codex, "POST /v1/responses", "h2c", false},
		{codex, "GET /v1/models", "websocket", false},
		{codex, "GET /v1/realtime", "websocket", false},
		{codex, "DELETE /v1/models/mine", "", false},
		{codex, "POST /v1/chat/completions", "", false},
		{codex, "POST /v1/alpha/search", "", false},
		{searching, "POST /v1/alpha/search", "", true},
	} {
		r := request(c.line, "")
		if c.upgrade != "" {
			r = request(c.line, "", "Upgrade", c.upgrade)
		}
		if got := c.terms.Serves(r); got != c.want {
			t.Errorf("%s with the upgrade %q: got %v", c.line, c.upgrade, got)
		}
	}
}
