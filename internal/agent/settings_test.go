package agent

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func TestVendorSearchNeedsTheOptIn(t *testing.T) {
	for name, off := range map[string]string{"claude": "WebSearch", "codex": `"disabled"`} {
		p := preset(t, name)
		for _, search := range []bool{false, true} {
			settings, err := p.SystemSettings("", search)
			if err != nil {
				t.Fatal(err)
			}
			command := strings.Join(p.Command("", "", search, variables(nil)), " ")
			for _, text := range []string{command, settings} {
				if strings.Contains(text, off) == search {
					t.Errorf("%s with search %v: %s", name, search, text)
				}
			}
		}
	}
}

func TestClaudesStateIsTheOnlyFileInHome(t *testing.T) {
	files := preset(t, "claude").HomeFiles("placeholder")
	if len(files) != 1 || !json.Valid([]byte(files[".claude.json"])) {
		t.Errorf("claude has %q", files)
	}
	if files := preset(t, "codex").HomeFiles("placeholder"); len(files) != 0 {
		t.Errorf("codex has %q", files)
	}
}

func TestCodexKeepsTheImagesSettings(t *testing.T) {
	p := preset(t, "codex")
	text, err := p.SystemSettings(`
model = "mine"
web_search = "live"
[features]
plugins = true
undo = true
[mcp_servers.docs]
command = "docs"
`, false)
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
	if got.Model != "mine" || got.WebSearch != "disabled" || got.Features["plugins"] || !got.Features["undo"] || len(got.Servers) != 2 {
		t.Errorf("got\n%s", text)
	}
	if _, err := p.SystemSettings("model = ", false); err == nil {
		t.Error("broken TOML was accepted")
	}
}
