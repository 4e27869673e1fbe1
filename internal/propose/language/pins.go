package language

import (
	"strings"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// PinnedVersion returns the version that the project pins for a tool, or "". It looks in the tool's
// own version files, such as .nvmrc, and then under the tool's names in the files of asdf
// and mise. A file in the project's directory outranks one at the repository's root.
func PinnedVersion(dir source.Dir, files []string, names ...string) string {
	entry := lazyregexp.New(`(?m)^\s*(?:` + strings.Join(names, "|") + `)(?:\s*=\s*\[?\s*["']|[ \t]+)([\w][^\s"'#]*)`)
	for _, d := range []source.Dir{dir, dir.Root()} {
		for line := range strings.Lines(d.Text(d.FirstExisting(files...))) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
				return line
			}
		}
		for _, file := range []string{".tool-versions", "mise.toml", ".mise.toml"} {
			if m := entry.FindStringSubmatch(d.Text(file)); m != nil {
				return m[1]
			}
		}
	}
	return ""
}

// FirstMatch returns the first group of pattern's first match in text, or "".
func FirstMatch(pattern *lazyregexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}
