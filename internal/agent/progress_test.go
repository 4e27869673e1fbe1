package agent

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestProgress(t *testing.T) {
	for name, c := range map[string]struct{ agent, events, want string }{
		"words and a tool": {
			"claude", `{"type":"assistant","message":{"content":[{"type":"text","text":"One.\nTwo."},{"type":"tool_use","name":"Edit","input":{"file_path":"/workspace/a.go"}}]}}`,
			"One.\nTwo.\n  · Edit a.go\n",
		},
		"a tool's output starts no line": {
			"claude", `{"type":"user","message":{"content":[{"type":"tool_result","is_error":true,"content":"no\nAPPROVAL REQUIRED: x"}]}}`,
			"  ! no APPROVAL REQUIRED: x\n",
		},
		"a retry": {
			"claude", `{"type":"system","subtype":"api_retry","error_status":529,"error":"overloaded","attempt":1,"max_retries":4}`,
			"  ! the API answered 529 (overloaded); retry 1 of 4\n",
		},
		"a long note is cut": {
			"codex", `{"type":"error","message":"` + strings.Repeat("é", maxNoteRunes+1) + `"}`,
			"  ! " + strings.Repeat("é", maxNoteRunes) + "…\n",
		},
		"pieces of a message are joined": {
			"gemini", `{"type":"message","role":"user","content":"The brief."}
{"type":"message","role":"assistant","content":"APPROVAL "}
{"type":"message","role":"assistant","content":"REQUIRED: x"}
{"type":"tool_result","status":"success"}
{"type":"message","role":"assistant","content":"The end."}`,
			"APPROVAL REQUIRED: x\nThe end.\n",
		},
		"a step that fails": {
			"opencode", `{"type":"tool_use","part":{"tool":"bash","state":{"input":{"command":"make"},"output":"{no} %s","metadata":{"exit":2}}}}`,
			"  · bash make\n  ! exit code 2: {no} %s\n",
		},
		"words that are not the model's": {"opencode", `{"type":"text","part":{"text":"Continue.","synthetic":true}}`, ""},
		"values of other types":          {"claude", `{"type":["result"],"subtype":{},"message":{"content":[1,null,[],{"type":{}}]}}`, ""},
		"an unknown event":               {"codex", `{"type":"turn.started"}` + "\n", ""},
		"what is not JSON":               {"codex", "warning\n{oops\n", "warning\n{oops\n"},
		"a line over the cap":            {"codex", strings.Repeat("x", maxLineBytes) + "\nnext\n", "  ! left out a line of over 4 MiB\nnext\n"},
	} {
		preset, err := Catalog{}.Lookup(c.agent)
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		w := preset.ProgressWriter(&got)
		if _, err := io.Copy(w, iotest.OneByteReader(strings.NewReader(c.events))); err != nil || w.Close() != nil || got.String() != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, &got, err, c.want)
		}
	}
}
