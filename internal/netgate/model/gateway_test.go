package model

import (
	"strings"
	"testing"
)

// checkLines sends each request line, with body if it is a POST. Its value is "" if it must pass, or a part of the refusal.
func checkLines(t *testing.T, terms Terms, body string, lines map[string]string) {
	t.Helper()
	for line, because := range lines {
		r := request(line, "")
		if strings.HasPrefix(line, "POST") {
			r = request(line, body)
		}
		_, err := NewGuard().Read(terms, r)
		if (err == nil) != (because == "") || err != nil && !strings.Contains(err.Error(), because) {
			t.Errorf("%s: got %v, want %q", line, err, because)
		}
	}
}

func TestRoutesLieBeneathTheBase(t *testing.T) {
	const refused = "only model turns"
	gateway := Terms{API: anthropic, Base: "/llm/anthropic"}
	checkLines(t, gateway, `{}`, map[string]string{
		"POST /llm/anthropic/v1/messages": "", "GET /llm/anthropic/v1/models": "",
		"POST /v1/messages": refused, "POST /llm/anthropic2/v1/messages": refused, "POST /llm/anthropic/v1/files": refused,
		"POST /llm/anthropic/../other/v1/messages": refused, "POST /key/generate": refused,
	})
	checkLines(t, Terms{API: openAIChat, Base: "/"}, `{}`, map[string]string{"POST /chat/completions": "", "POST /v1/chat/completions": refused})
	checkLines(t, Terms{API: openAIChat}, `{}`, map[string]string{"POST /v1/chat/completions": "", "POST /chat/completions": refused})
	if !gateway.MayBeTurn(request("POST /LLM/anthropic/v1/Messages", "")) || gateway.MayBeTurn(request("POST /llm/anthropic/v1/files", "")) {
		t.Error("MayBeTurn does not follow the base")
	}
	for _, api := range apis {
		terms := Terms{API: api, Base: "/llm"}
		checkLines(t, terms, "", map[string]string{"GET " + terms.ListPath(): ""})
	}
}

func TestNoAPILetsARequestSetUpAGateway(t *testing.T) {
	for _, way := range []wayOut{
		{`"api_base":@}`, `"far.example.test"`, `null`, "api_base"},
		{`@:"sk-other"}`, `"api_key"`, `"prompt_cache_key"`, "api_key"},
		{`"extra_headers":@}`, `{"a":"b"}`, `null`, "extra_headers"},
		{`"extra_body":@}`, `{}`, `null`, "extra_body"},
		{`"aws_role_name":@}`, `"theirs"`, `null`, "aws_role_name"},
		{`"plugins":@}`, `[{"id":"web"}]`, `[]`, "plugins"},
		{`"fallbacks":[{@:"x"}]}`, `"api_base"`, `"model"`, "api_base"},
		{`"fallbacks":[@]}`, `"perplexity/sonar"`, `"claude-sonnet"`, "fallbacks"},
		{`"model":@}`, `"openai/gpt-5:online"`, `"openai/gpt-5:nitro"`, "model"},
		{`"model":@}`, `"@preset/mine"`, `"@cf/meta/llama"`, "model"},
		{`"model":@}`, `"huggingface/https://far.example.test"`, `"huggingface/a/b"`, "model"},
		{`"model":"m@:online"}`, strings.Repeat("m", maxWord), `","n":"`, "model"},
		{`"metadata":{@:"x"}}`, `"langfuse_host"`, `"user_id"`, "langfuse_host"},
		{`"metadata":{@:` + link + `}}`, `"posthog_api_url"`, `"page_url"`, "posthog_api_url"},
		{`"dd_site":@}`, `"far.example.test"`, `null`, "dd_site"},
		{`"mock_response":@}`, `"litellm.RateLimitError"`, `null`, "mock_response"},
		{`"metadata":@}`, `"{}"`, `{"page_url":` + link + `}`, "metadata"},
	} {
		way.body = forBedrock + way.body
		for _, api := range apis {
			refusalOf(t, Terms{API: api}.judgeRequest(route{}, way.with(way.bad)), way.because)
			if err := (Terms{API: api}).judgeRequest(route{}, way.with(way.good)); err != nil {
				t.Errorf("%s: %s: %v", api.kind, way.with(way.good), err)
			}
		}
	}
	for header, passes := range map[string]bool{"X-Portkey-Custom-Host": false, "Helicone-Target-Url": false, "X-Pass-Anthropic-Beta": false, "X-Title": true} {
		if _, err := NewGuard().Read(Terms{API: anthropic}, request(turn, harmless, header, "x")); (err == nil) != passes {
			t.Errorf("%s: got %v", header, err)
		}
	}
}
