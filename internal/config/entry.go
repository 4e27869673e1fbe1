package config

import (
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
)

// ParseEntry normalises an allowlist entry that a person wrote. It refuses one that is
// only a method: "GET,code.example.test" would otherwise open the whole host. A host
// that is called like a method can still be written in lower case.
func ParseEntry(s string) (string, error) {
	if rule.IsMethods(s) && s == strings.ToUpper(s) {
		return "", fault.Input("%s has no host after it", strings.TrimSpace(s)).
			Hint("put a space between the methods and the host, as in 'GET,HEAD code.example.test/our-org/'")
	}
	return rule.Normalize(s)
}

// CutEntry returns the entry that a command's words begin with, and the words after
// it. The entry's methods may be a word of their own.
func CutEntry(words []string) (entry string, rest []string) {
	n := min(len(words), 1)
	if len(words) > 1 && rule.IsMethods(words[0]) {
		n = 2
	}
	return strings.Join(words[:n], " "), words[n:]
}

// parseHostEntry is ParseEntry for a setting that applies to whole hosts.
func parseHostEntry(s string) (string, error) {
	entry, err := ParseEntry(s)
	if err != nil || rule.IsPreset(entry) {
		return entry, err
	}
	r, err := rule.Parse(entry)
	if err != nil || r.IsPlain() {
		return entry, err
	}
	r.Methods, r.Path = "", "" // the path is not quoted, since it may hold a token
	return "", fault.Input("takes a host alone, with no method or path").Hint("write %s", r)
}

// entryList returns a setting's entries as a list node. They may be written as one string, with commas.
func entryList(n *jsondoc.Node) *jsondoc.Node { return n.Split(rule.SplitList) }
