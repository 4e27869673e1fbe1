package agent

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

// given returns the arguments, variables and system files that a preset gives its agent.
func given(t *testing.T, p *Preset, choices Choices) (args, env, files string) {
	t.Helper()
	command, err := p.Command(choices, nil, "", variables(nil))
	if err != nil {
		t.Fatal(err)
	}
	entries, err := p.Env(choices)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range p.SystemFiles(choices) {
		text, err := p.SystemSettings(choices, name, "")
		if err != nil {
			t.Fatal(err)
		}
		files += text
	}
	return strings.Join(command, " "), strings.Join(entries, " "), files
}

func TestVendorSearchNeedsTheOptIn(t *testing.T) {
	for name, off := range map[string]string{"claude": "WebSearch", "codex": `"disabled"`} {
		for _, search := range []bool{false, true} {
			args, _, files := given(t, preset(t, name), Choices{Search: search})
			for _, text := range []string{args, files} {
				if strings.Contains(text, off) == search {
					t.Errorf("%s with search %v: %s", name, search, text)
				}
			}
		}
	}
}

func TestGeminiSearchesOnlyWithTheOptInAndNeverFetches(t *testing.T) {
	for _, search := range []bool{false, true} {
		files, err := preset(t, "gemini").HomeFiles(Choices{Search: search})
		denied := files[".gemini/policies/laneward.toml"]
		if err != nil || strings.Contains(denied, "google_web_search") == search || !strings.Contains(denied, "web_fetch") {
			t.Errorf("with search %v: %s, %v", search, denied, err)
		}
	}
}

func TestClaudesStateIsTheOnlyFileInHome(t *testing.T) {
	files, err := preset(t, "claude").HomeFiles(Choices{Placeholder: "start-01234567890123456789"})
	state := files[".claude.json"]
	if err != nil || len(files) != 1 || !json.Valid([]byte(state)) || !strings.Contains(state, `["01234567890123456789"]`) || !strings.Contains(state, `"/workspace":`) {
		t.Errorf("claude has %q, %v", files, err)
	}
	if files, err := preset(t, "codex").HomeFiles(Choices{}); err != nil || len(files) != 0 {
		t.Errorf("codex has %q, %v", files, err)
	}
}

func TestCodexKeepsTheImagesSettings(t *testing.T) {
	p := preset(t, "codex")
	text, err := p.SystemSettings(Choices{}, "/etc/codex/config.toml", `
model = "mine"
web_search = "live"
[features]
plugins = true
undo = true
[mcp_servers.docs]
command = "docs"
`)
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		Model     string
		WebSearch string `toml:"web_search"`
		Features  map[string]bool
		Servers   map[string]any `toml:"mcp_servers"`
	}
	if _, err := toml.Decode(text, &got); err != nil {
		t.Fatal(err)
	}
	if got.Model != "mine" || got.WebSearch != "disabled" || got.Features["plugins"] || !got.Features["undo"] || len(got.Servers) != 2 ||
		!strings.Contains(text, "tool_timeout_sec = 300\n") {
		t.Errorf("got\n%s", text)
	}
	if _, err := p.SystemSettings(Choices{}, "/etc/codex/config.toml", "model = "); err == nil {
		t.Error("broken TOML was accepted")
	}
}
