package meter

import (
	"net/http/httptest"
	"strings"
	"testing"
)

func TestCallOf(t *testing.T) {
	for line, want := range map[string]*Call{
		"POST /v1/messages?beta=true":                                {dialect: anthropic},
		"POST /gateway/anthropic/v1/messages":                        {dialect: anthropic},
		"POST /v1//%4dessages;x/./":                                  {dialect: anthropic},
		"POST /v1/messages/count_tokens/..":                          {dialect: anthropic},
		"GET /v1/messages?_method=POST":                              {dialect: anthropic},
		"GET /v1/messages X-HTTP-Method-Override":                    {dialect: anthropic},
		"GET /v1/messages?_method=POST Upgrade":                      {dialect: anthropic},
		"POST /v1/responses/compact":                                 {dialect: openAI},
		"POST /v1/chat/completions":                                  {dialect: openAI},
		"GET /v1/responses Upgrade":                                  {dialect: openAI, IsSocket: true},
		"POST /v1beta/models/gemini-3:streamGenerateContent?alt=sse": {dialect: gemini, model: "gemini-3"},
		"POST /v1beta/models/gemini-3%3AgenerateContent":             {dialect: gemini, model: "gemini-3"},
		"POST /model/us.claude-v1%3A0/invoke":                        {dialect: bedrock, model: "us.claude-v1:0"},
		"POST /b/model/arn:aws:p%2Fx/invoke-with-response-stream":    {dialect: bedrock, model: "arn:aws:p/x"},

		"POST /v1/messages/count_tokens":           nil,
		"POST /v1/responses/input_tokens":          nil,
		"POST /v1beta/models/gemini-3:countTokens": nil,
		"GET /v1/responses":                        nil,
		"GET /v1/models/messages":                  nil,
		"GET /v1/realtime Upgrade":                 nil,
	} {
		parts := strings.Fields(line)
		r := httptest.NewRequestWithContext(t.Context(), parts[0], parts[1], nil)
		for _, header := range parts[2:] {
			r.Header.Set(header, "x")
		}
		if got, ok := CallOf(r); ok != (want != nil) || ok && got != *want {
			t.Errorf("%s: got %+v, %v", line, got, ok)
		}
	}
}

func TestAMaskCannotHideTheFigures(t *testing.T) {
	r := httptest.NewRequestWithContext(t.Context(), "POST", "/m:generateContent?alt=sse&%24fields=candidates&fields=candidates", nil)
	r.Header.Set("X-Goog-FieldMask", "candidates")
	AskForReadableReply(r)
	if r.URL.RawQuery != "alt=sse" || r.Header.Get("X-Goog-FieldMask") != "" {
		t.Errorf("got %s and %v", r.URL, r.Header)
	}
}
