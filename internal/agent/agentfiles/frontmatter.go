package agentfiles

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// frontMatterReasons has the keys that a default entry's front matter may lose, and why.
var frontMatterReasons = map[string]string{
	"hooks":       "the default takes no hook",
	"mcpServers":  "a server there may have a secret",
	"mcp_servers": "a server there may have a secret",
	"mcp":         "a server there may have a secret",
}

var (
	// opening and closing match the lines around the YAML at the top of a Markdown file.
	opening = lazyregexp.New(`^\x{FEFF}?\s*---[^\n]*\n`)
	closing = lazyregexp.New(`(?m)^---`)
	// topKey matches a line that starts a key of the outermost mapping.
	topKey = lazyregexp.New(`^["']?([\w-]+)["']?\s*:`)
)

// frontMatterAt returns where the front matter starts and ends. Both are 0 if there is none.
func frontMatterAt(markdown []byte) (start, end int) {
	start = len(opening.Find(markdown))
	if start == 0 {
		return 0, 0
	}
	closed := closing.FindIndex(markdown[start:])
	if closed == nil {
		return 0, 0
	}
	return start, start + closed[0]
}

func frontMatter(markdown []byte) []byte {
	start, end := frontMatterAt(markdown)
	return markdown[start:end]
}

// isUnwanted reports whether a key of front matter, with that text beneath it, is a hook or may be a server's secret.
func isUnwanted(key string, text []byte) bool {
	return key == "hooks" || frontMatterReasons[key] != "" && serverSecret.Match(text)
}

// withoutHooksAndServers takes the unwanted keys out of a Markdown file's front matter, and names them.
// It goes by lines, because agents accept front matter that is not quite YAML.
func withoutHooksAndServers(name string, data []byte) (kept []byte, dropped []string) {
	if !isMarkdown(name) {
		return data, nil
	}
	start, end := frontMatterAt(data)
	var blocks [][]byte // each is a key's line, and the lines up to the next key
	for line := range bytes.Lines(data[start:end]) {
		if len(blocks) == 0 || topKey.Match(line) {
			blocks = append(blocks, nil)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], line...)
	}
	blocks = slices.DeleteFunc(blocks, func(block []byte) bool {
		key := topKey.FindSubmatch(block)
		if key == nil || !isUnwanted(string(key[1]), block) {
			return false
		}
		dropped = append(dropped, string(key[1]))
		return true
	})
	if len(dropped) == 0 {
		return data, nil
	}
	return slices.Concat(data[:start], slices.Concat(blocks...), data[end:]), dropped
}

// nestedKey matches one of frontMatterReasons wherever a mapping could have it.
var nestedKey = lazyregexp.New(`(?m)(?:^|[{,])\s*["']?(hooks|mcpServers|mcp_servers|mcp)["']?\s*:`)

// hidesHooksOrServers reports whether front matter has an unwanted key that is not on a line of
// its own, as in braces or behind an alias.
func hidesHooksOrServers(matter []byte) bool {
	var parsed map[string]any
	if yaml.Unmarshal(matter, &parsed) != nil {
		return slices.ContainsFunc(nestedKey.FindAllSubmatch(matter, -1), func(key [][]byte) bool { return isUnwanted(string(key[1]), matter) })
	}
	for key, value := range parsed {
		if frontMatterReasons[key] == "" {
			continue
		}
		text, err := yaml.Marshal(value)
		if err != nil || isUnwanted(key, text) {
			return true
		}
	}
	return false
}
