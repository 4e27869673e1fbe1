package agentfiles

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/textfile"
)

// settingsFormats are the extensions of the files in which agents keep hooks and MCP servers.
// Those are searched as text, so that a file is judged even if our parser would refuse it.
var settingsFormats = []string{".json", ".jsonc", ".toml", ".yaml", ".yml"}

var (
	hooksSetting   = lazyregexp.New(`(?m)"hooks"\s*:\s*[{\[]\s*["{]|^\s*\[+\s*hooks\s*[.\]]|^hooks\s*[:=.]`)
	serversSetting = lazyregexp.New(`\b(mcpServers|mcp_servers)\b["']?\s*[:=.\]]|"mcp"\s*:\s*\{`)
	// serverSecret matches the ways to give an MCP server a secret: a variable, a header, an argument or a part of its URL.
	serverSecret = lazyregexp.New(`(?i)(env|environment|headers|auth)["']?\s*[:=.\]]|token|secret|password|bearer|api.?key|--key|--header|://[^/\s]*@|\?\w+=`)
)

// contentObstacle says why a file with that content is left out, or returns "".
func (c *collector) contentObstacle(f file, data []byte) string {
	if what := describeSecret(f, data, c.known); what != "" {
		return "it holds " + what
	}
	data = textfile.TrimBOM(data)
	switch {
	case f.entry.named:
		return ""
	case isMarkdown(f.place) && hidesHooksOrServers(frontMatter(data)):
		return "its front matter has a hook, or an MCP server that may have a secret"
	case !isSettings(f.place) && !isSettings(f.real):
		return ""
	case bytes.Contains(data, []byte("hooks")) && hooksSetting.Match(data), filepath.Base(f.real) == "hooks.json":
		return "it sets hooks"
	case filepath.Base(f.real) == ".mcp.json" && serverSecret.Match(data), hasServerSecret(data):
		return "it sets an MCP server that may have a secret"
	}
	return ""
}

func isSettings(name string) bool {
	return slices.Contains(settingsFormats, strings.ToLower(filepath.Ext(name)))
}

func hasServerSecret(settings []byte) bool {
	if !bytes.Contains(settings, []byte("mcp")) {
		return false
	}
	servers := serversSetting.FindIndex(settings)
	return servers != nil && serverSecret.Match(settings[servers[0]:])
}

// describeSecret says which secret a file holds, such as "an AWS key", or returns "". It never quotes the secret.
func describeSecret(f file, data []byte, known *secrets.Known) string {
	// Given no name, it searches for private keys in examples and tests too.
	if what := secrets.DescribeSecret("", data, known); what != "" {
		return what
	}
	for _, base := range []string{filepath.Base(f.place), filepath.Base(f.real)} {
		if secrets.IsTemplate(base) && secrets.DescribeUncommitted(base, data, known, func(string) bool { return false }) != "" {
			return "what may be a real secret"
		}
	}
	if isMarkdown(f.real) {
		data = frontMatter(data) // prose is full of examples that only look real
	}
	if assignsSecret(data) {
		return "what looks like a token or a password"
	}
	return ""
}

// secretName matches the end of the text before a secret's value, such as `"api_key": "` or `Bearer `.
var secretName = lazyregexp.New(`(?i)((secret|token|password|passwd|(api|access|secret|private)[_-]?key)["']?\s*[:=]\s*["']?|bearer\s+)$`)

// assignsSecret reports whether data gives a long value of letters and digits a secret's name.
func assignsSecret(data []byte) bool {
	const shortest, longestName = 20, 40
	start := 0
	for end := range len(data) + 1 {
		if end < len(data) && isTokenByte(data[end]) {
			continue
		}
		if end-start >= shortest && looksGenerated(string(data[start:end])) && secretName.Match(data[max(0, start-longestName):start]) {
			return true
		}
		start = end + 1
	}
	return false
}

func isTokenByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-' || b == '+' || b == '/'
}

func looksGenerated(word string) bool {
	const longestSample = 64 // so that a long run of base64 is not searched for words
	word = word[:min(len(word), longestSample)]
	return strings.ContainsAny(word, "0123456789") && secrets.LooksReal(secrets.Var{Name: "TOKEN", Value: word})
}
