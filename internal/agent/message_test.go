package agent

import (
	"io"
	"strings"
	"testing"
)

func TestLastMessageIsTheModelsOwn(t *testing.T) {
	for name, events := range map[string]string{
		"claude": `{"type":"assistant","message":{"content":[{"type":"text","text":"Looking."}]}}
{"type":"assistant","message":{"content":[{"type":"text","text":"Done.\nIt passes."}]}}
{"type":"assistant","parent_tool_use_id":"1","message":{"content":[{"type":"text","text":"A subagent."}]}}
{"type":"assistant","error":"overloaded","message":{"content":[{"type":"text","text":"API Error"}]}}
a warning`,
		"codex": `{"type":"item.completed","item":{"type":"agent_message","text":"Done.\nIt passes."}}
{"type":"item.completed","item":{"type":"agent_message","text":" "}}
{"type":"item.completed","item":{"type":"reasoning","text":"Hm."}}`,
	} {
		preset, err := Catalog{}.Lookup(name)
		if err != nil {
			t.Fatal(err)
		}
		w := preset.ProgressWriter(io.Discard)
		if _, err := io.WriteString(w, events); err != nil || w.Close() != nil || w.LastMessage() != "Done.\nIt passes." {
			t.Errorf("%s: got %q, %v", name, w.LastMessage(), err)
		}
	}
}

func TestTailKeepsWholeLines(t *testing.T) {
	var tail Tail
	for _, part := range []string{strings.Repeat("x", 3*tailBytes), "x\n", "the ", "end\n\n"} {
		_, _ = tail.Write([]byte(part))
	}
	if got := LastLines(tail.Text()); got != "the end" {
		t.Errorf("got %.40q", got)
	}
	if got := LastLines("first\n" + strings.Repeat("x\n", tailLines)); strings.Contains(got, "first") {
		t.Errorf("got %q", got)
	}
}
