package agent

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
)

func TestVendorSearchNeedsTheOptIn(t *testing.T) {
	for name, off := range map[string]string{"claude": "WebSearch", "codex": `web_search="disabled"`} {
		p := preset(t, name)
		for _, search := range []bool{false, true} {
			for where, words := range map[string][]string{
				"command": p.Command("", "", search, variables(nil)),
				"HOME":    slices.Collect(maps.Values(p.HomeFiles("placeholder", search))),
			} {
				if strings.Contains(strings.Join(words, " "), off) == search {
					t.Errorf("%s's %s with search %v: %q", name, where, search, words)
				}
			}
		}
	}
}

func TestHomeFilesParseAndReplaceEachOther(t *testing.T) {
	for _, p := range presets {
		off, on := p.HomeFiles("placeholder", false), p.HomeFiles("placeholder", true)
		if len(off) != len(on) {
			t.Errorf("%s has %d files without search and %d with it", p.Name, len(off), len(on))
		}
		for path := range off {
			parse := json.Unmarshal
			if strings.HasSuffix(path, ".toml") {
				parse = toml.Unmarshal
			}
			for _, text := range []string{off[path], on[path]} {
				var settings map[string]any
				if err := parse([]byte(text), &settings); err != nil || text == "" {
					t.Errorf("%s: %v\n%s", path, err, text)
				}
			}
		}
	}
}
