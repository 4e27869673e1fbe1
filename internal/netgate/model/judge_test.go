package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// A wayOut is a body with a gap, marked by "@". With bad in the gap it is refused for a reason
// that holds because. With good in the gap it passes.
type wayOut struct{ body, bad, good, because string }

func (w wayOut) with(filling string) []byte { return []byte(strings.Replace(w.body, "@", filling, 1)) }

const (
	inTools   = `{"tools":[{"name":"a","type":"custom"},@]}`
	inContent = `{"messages":[{"role":"user","content":[{"type":"text","text":"hi"},@]}]}`
	inInput   = `{"input":[{"role":"user","content":"hi"},@]}`
	link      = `"https://far.example.test/x"`
	byURL     = `{"type":"url","url":` + link + `}`
	inline    = `{"type":"base64","media_type":"image/png","data":"AAAA"}`
)

var anthropicWays = []wayOut{
	{`{"mcp_servers":@}`, `[` + byURL + `]`, `[]`, "mcp_servers"},
	{`{"container":@}`, `"container_1"`, `null`, "container"},
	{`{"container":@}`, `{"skills":[]}`, `null`, "container"},
	{inTools, `{"type":"web_fetch_20250910"}`, `{"name":"web_fetch","input_schema":{}}`, "tool web_fetch_20250910"},
	{inTools, `{"type":"code_execution_20260120"}`, `{"type":"bash_20250124"}`, "code_execution"},
	{inTools, `{"type":"mcp_toolset"}`, `{"type":"tool_search_tool_regex_20251119"}`, "mcp_toolset"},
	{inTools, `{"type":"bash_hosted_20270101"}`, `{"type":"bash_20270101"}`, "bash_hosted"},
	{inTools, `{"type":"_20270101"}`, `{"type":null}`, "tool"},
	{inTools, `{"t\u0079pe":"web_\u0066etch"}`, `{"t\u0079pe":"\u0063ustom"}`, "web_fetch"},
	{inTools, `{"type":["web_fetch"]}`, `{"type":"custom"}`, "type"},
	{inTools, `{"type":7}`, `{"type":"custom"}`, "tool 7"},
	{inTools, `"web_fetch"`, `{"name":"web_fetch"}`, "tools"},
	{inTools, `[{"type":"new"}]`, `{}`, "tool new"},
	{inTools, `{"type":"<b>Ünknown\n` + strings.Repeat("x", 2000) + `"}`, `{}`, "tool _b__nknown_xxx"},
	{inContent, `{"type":"image","source":` + byURL + `}`, `{"type":"image","source":` + inline + `}`, "source url"},
	{inContent, `{"source":` + link + `,"type":"image"}`, `{"source":` + link + `,"type":"search_result"}`, "source"},
	{inContent, `{"type":"document","source":{"type":"file"}}`, `{"type":"document","source":{"type":"text","data":` + link + `}}`, "source file"},
	{inContent, `{"type":"image","source":{"type":"base64","url":` + link + `}}`, `{"type":"text","text":` + link + `}`, "url"},
	{inContent, `{"type":"container_upload"}`, `{"type":"new_block","note":` + link + `}`, "container_upload"},
	{inContent, `{"type":"mcp_tool_use"}`, `{"type":"tool_use","name":"mcp__a__b"}`, "mcp_tool_use"},
	{inContent, `{"type":"video","url":` + link + `}`, `{"url":` + link + `,"type":"web_search_result"}`, "url"},
	{`{"messages":[{"content":[{"type":"tool_result","content":[{"type":"document","source":{"type":"content","content":[{"type":"image","source":@}]}}]}]}]}`, byURL, inline, "source url"},
	{`{"messages":[{"role":"system","content":[{"type":"tool_addition","tool":{"type":"tool_definition","definition":{"type":@}}}]}]}`, `"web_fetch_20260318"`, `"custom"`, "tool web_fetch"},
	{`{"fallbacks":[{"model":"m","tools":[{"type":@}]}]}`, `"new"`, `"custom"`, "tool new"},

	// What looks like a way out is harmless in the lane's own data.
	{`{"messages":[{"content":[{@:{"source":` + byURL + `,"Type":1}}]}]}`, `"content"`, `"input"`, "source url"},
	{`{"tools":[{@:{"properties":{"url":{"type":["string"]},"mcp_servers":{}}}}]}`, `"extra"`, `"input_schema"`, "url"},
	{`{"safeguards":[{@:{"remote_url":` + link + `}}]}`, `"other"`, `"classifier_context"`, "remote_url"},

	// Fields that no API has yet.
	{`{@:` + link + `}`, `"callbackURL"`, `"note"`, "callbackurl"},
	{`{"new":{"deep":[{"webhooks":@}]}}`, `[` + link + `]`, `[]`, "webhooks"},
	{`{"hosted_tools":[@]}`, `{"type":"browse"}`, `"Bash"`, "tool browse"},

	// Texts that two parsers could read differently.
	{`{"tools":[],@:[]}`, `"tools"`, `"stop"`, "twice"},
	{`{"tools":[],@:[]}`, `"t\u006fols"`, `"st\u006fp"`, "twice"},
	{`{"metadata":{"a":1,@:2}}`, `"a"`, `"A"`, "twice"},
	{`{@:[]}`, `"TOOLS"`, `"tools"`, "spells"},
	{`{@:[]}`, `"toolſ"`, `"tools"`, "spells"},
	{`{@:[]}`, `"tools\u0000"`, `"tools"`, "spells"},
	{`{@:[]}`, `"mcpServers"`, `"mcp_servers"`, "spells"},
	{`{"a":"@"}`, "\xff", `\ud83d`, "UTF-8"},
	{`{}@`, `{}`, " \n", "JSON"},
	{`@{}`, "\ufeff", " ", "JSON"},
	{`@`, `[{}]`, `{}`, "JSON"},
	{`@`, ``, `{}`, "JSON"},
	{`{"a":[1@]}`, `,`, ``, "JSON"},
	{`{"a":[1@`, ``, `]}`, "JSON"},
	{`{"@":1}`, strings.Repeat("k", maxWord), "k", "longer"},
	{`{"input":@}`, nested(maxDepth), nested(maxDepth - 1), "nested"},
	{`{"input":@}`, wide(maxMembers + 1), wide(maxMembers), "keys"},
}

var openAIWays = []wayOut{
	{inTools, `{"type":"mcp","server_label":"a"}`, `{"type":"function","name":"mcp"}`, "tool mcp"},
	{inTools, `{"type":"code_interpreter"}`, `{"type":"apply_patch"}`, "code_interpreter"},
	{inTools, `{"type":"file_search"}`, `{"type":"tool_search","execution":"client"}`, "file_search"},
	{inTools, `{"type":"image_generation"}`, `{"type":"local_shell"}`, "image_generation"},
	{inTools, `{"name":"a"}`, `{"name":"a","type":"custom"}`, "without a type"},
	{inTools, `{"type":"web_search"}`, `{"type":"web_search","external_web_access":false}`, "index"},
	{inTools, `{"type":"web_search","external_web_access":true}`, `{"type":"web_search","external_web_access":true,"indexed_web_access":true}`, "index"},
	{inTools, `{"type":"web_search","external_web_access":"indexed"}`, `{"type":"web_search","indexed_web_access":true}`, "index"},
	{`{"tools":[{"type":@,"external_web_access":false}]}`, `"web_search_preview"`, `"web_search"`, "web_search_preview"},
	{`{"tools":[{"type":"shell","environment":{"type":@}}]}`, `"container_auto"`, `"local"`, "container_auto"},
	{`{"tools":[{"type":"namespace","tools":[{"type":@}]}]}`, `"mcp"`, `"function"`, "tool mcp"},
	{`{"tool_choice":@}`, `{"type":"web_search_preview"}`, `"auto"`, "web_search_preview"},
	{`{"input":[{"type":"additional_tools","tools":[{"type":@}]}]}`, `"mcp"`, `"custom"`, "tool mcp"},
	{`{"input":[{"type":"tool_search_output","tools":[{"type":@}]}]}`, `"mcp"`, `"function"`, "tool mcp"},
	{`{"input":[{"content":[{"type":"input_image","image_url":@}]}]}`, link, `"data:image\/png;base64,` + strings.Repeat("A", 5000) + `"`, "image_url"},
	{`{"input":[{"output":[{"type":"input_image","image_url":@}]}]}`, `{"url":` + link + `}`, `null`, "image_url"},
	{`{"input":[{"output":{"type":"computer_screenshot","image_url":@}}]}`, `"data://far.example.test"`, `"data:image/png;base64,AA"`, "image_url"},
	{`{"input":[{"content":[{"type":"input_file",@}]}]}`, `"file_url":` + link, `"file_data":"AAAA"`, "file_url"},
	{`{"input":[{"content":[{"type":"input_file",@}]}]}`, `"file_data":` + link, `"filename":` + link, "file_data"},
	{`{"input":[{"content":[{"type":"input_file","file_id":@}]}]}`, `"file-1"`, `null`, "file_id"},
	{inInput, `{"type":"mcp_approval_response","approve":true}`, `{"type":"web_search_call","action":{"sources":[` + byURL + `]}}`, "mcp_approval"},
	{`{"input":[{@:{"image_url":` + link + `}}]}`, `"output"`, `"arguments"`, "image_url"},
	{`{"tools":[{"type":"function",@:{"tools":[{"type":"mcp"}]}}]}`, `"extra"`, `"parameters"`, "tool mcp"},
	{`@`, `{"prompt":{"id":"pmpt_1"}}`, `{"new":{"prompt":"hi"}}`, "prompt"},
	{`{@:"1"}`, `"conversation"`, `"previous_response_id"`, "conversation"},
	{`{"background":@}`, `true`, `false`, "background"},
	{`{"model":@}`, `"gpt-5-search-api"`, `"gpt-5"`, "model"},
	{`{"model":@}`, `"ft:gpt-5-search:acme::a"`, `"ft:gpt-5:acme-search:research:a"`, "model"},
}

const indexed = `{"settings":{"external_web_access":"indexed"},"commands":@}`

var searchWays = []wayOut{
	{`{"settings":{@}}`, `"external_web_access":true`, `"external_web_access":false`, "index"},
	{`{"settings":{@}}`, `"indexed_web_access":true`, `"external_web_access":"indexed"`, "index"},
	{`{@:{"external_web_access":false}}`, `"other"`, `"settings"`, "index"},
	{indexed, `{"open":[{"ref_id":` + link + `}]}`, `{"open":[{"ref_id":"turn0search1"}]}`, "ref_id"},
	{indexed, `{"find":[{"ref_id":"far.example.test"}]}`, `{"search_query":[{"q":` + link + `}]}`, "ref_id"},
	{indexed, `{"click":[{"ref_id":"turn0view0","id":3}]}`, `{"time":[{"utc_offset":"+03:00"}]}`, "click"},
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func wide(members int) string {
	var b strings.Builder
	for i := range members {
		fmt.Fprintf(&b, `,"%d":0`, i)
	}
	return "{" + b.String()[1:] + "}"
}

var safeReason = regexp.MustCompile(`^[A-Za-z0-9_.,'/ -]{1,120}$`)

// refusalOf fails the test unless err is a refusal whose reason is safe to show, and holds because.
func refusalOf(t *testing.T, err error, because string) Refusal {
	t.Helper()
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok || !strings.Contains(refusal.Reason, because) || !safeReason.MatchString(refusal.Reason) {
		t.Fatalf("got %v, want a refusal for %q", err, because)
	}
	return *refusal
}

func TestWaysOutStayClosedWithTheOptIn(t *testing.T) {
	for name, c := range map[string]struct {
		api  *API
		to   route
		ways []wayOut
	}{
		"anthropic": {anthropic, route{}, anthropicWays},
		"openai":    {openAI, route{}, openAIWays},
		"chat":      {openAIChat, route{}, chatWays},
		"gemini":    {gemini, route{}, geminiWays},
		"bedrock":   {bedrock, route{}, bedrockWays},
		"search":    {openAI, route{search: true}, searchWays},
	} {
		for _, way := range c.ways {
			t.Run(name+"/"+way.because, func(t *testing.T) {
				for _, search := range []bool{false, true} {
					err := Terms{API: c.api, Search: search}.judgeRequest(c.to, way.with(way.bad))
					if refusalOf(t, err, way.because).Search {
						t.Error("the refusal offers the opt-in")
					}
				}
				if err := (Terms{API: c.api, Search: true}).judgeRequest(c.to, way.with(way.good)); err != nil {
					t.Errorf("%.200s: %v", way.with(way.good), err)
				}
			})
		}
	}
}

func TestSearchNeedsTheOptIn(t *testing.T) {
	for _, c := range []struct {
		api        *API
		line, body string
	}{
		{anthropic, "POST /v1/messages", `{"tools":[{"type":"web_search_20250305","name":"web_search"}]}`},
		{openAI, "POST /v1/responses", `{"tools":[{"type":"web_search","external_web_access":false}]}`},
		{gemini, "POST /v1beta/models/m:generateContent", `{"tools":[{"googleSearch":{}}]}`},
		{gemini, "POST /v1beta/models/m:generateContent", `{"tools":{"google_search_retrieval":{}}}`},
		{openAI, "POST /v1/alpha/search", `{"settings":{"external_web_access":false}}`},
	} {
		_, err := NewGuard().Read(Terms{API: c.api}, request(c.line, c.body))
		if !refusalOf(t, err, "turned off").Search {
			t.Errorf("%s: the refusal does not offer the opt-in", c.line)
		}
		if _, err := NewGuard().Read(Terms{API: c.api, Search: true}, request(c.line, c.body)); err != nil {
			t.Errorf("%s: %v", c.line, err)
		}
	}
	both := `{"tools":[{"type":"web_search_20250305"},{"type":"web_fetch_20250910"}]}`
	if refusalOf(t, Terms{API: anthropic}.judgeRequest(route{}, []byte(both)), "web_fetch").Search {
		t.Error("the refusal offers an opt-in that would not lift it")
	}
}

// FuzzJudge compares the walker with encoding/json, which stands for a vendor's lenient parser:
// it folds the case of names, and lets the last of two keys win.
func FuzzJudge(f *testing.F) {
	for _, ways := range [][]wayOut{anthropicWays, openAIWays} {
		for _, way := range ways {
			if len(way.bad)+len(way.good) < 1000 {
				f.Add(way.with(way.bad))
				f.Add(way.with(way.good))
			}
		}
	}
	type typed struct{ Type string }
	type block struct {
		Source   typed
		ImageURL string `json:"image_url"`
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var seen struct {
			Tools           []typed
			Messages, Input []struct{ Content []block }
		}
		_ = json.Unmarshal(body, &seen) // it skips a value of the wrong kind, and fills in the rest
		for _, api := range []*API{anthropic, openAI} {
			err := Terms{API: api}.judgeRequest(route{}, body)
			if err != nil {
				malformed := strings.Contains(refusalOf(t, err, "").Reason, "not one JSON object")
				if malformed && json.Valid(body) && body[0] == '{' && bytes.Equal(body, bytes.ToValidUTF8(body, nil)) {
					t.Fatal("valid JSON is called malformed")
				}
				continue
			}
			if !json.Valid(body) {
				t.Fatal("invalid JSON passed")
			}
			for _, tool := range seen.Tools {
				if strings.HasPrefix(tool.Type, "web_") || strings.HasPrefix(tool.Type, "mcp") || strings.HasPrefix(tool.Type, "code_") {
					t.Fatalf("the tool %q passed", tool.Type)
				}
			}
			for _, message := range map[*API][]struct{ Content []block }{anthropic: seen.Messages, openAI: seen.Input}[api] {
				for _, b := range message.Content {
					if api == anthropic && b.Source.Type == "url" || api == openAI && strings.HasPrefix(b.ImageURL, "http") {
						t.Fatalf("the block %+v passed", b)
					}
				}
			}
		}
	})
}
