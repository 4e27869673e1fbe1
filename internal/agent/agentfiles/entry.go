package agentfiles

import (
	"path/filepath"
	"strings"
	"unicode"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Default is the entry that stands for the preset's own.
const Default = "@default"

// An entry is a file or directory of the host, and its place within the lane's HOME.
type entry struct {
	source, place string
	// named is set if the person wrote it, and excludes if it starts with "!".
	named, excludes bool
}

// variablePrefix matches ${NAME:-~/DIR} at the start of an entry.
var variablePrefix = lazyregexp.New(`^\$\{(\w+):-(~(?:/[^}:]*)?)\}`)

// CheckEntry returns an error if text is no entry of agent_files, whoever's HOME it is for.
func CheckEntry(text string) error {
	if text == Default {
		return nil
	}
	return CheckPath(text)
}

// CheckPath is CheckEntry for a preset's own list, where Default has no meaning.
func CheckPath(text string) error {
	_, err := parseEntry(text, "/", nil, nil)
	return err
}

// parseEntry reads PATH, PATH:~/PLACE or !PATH. A PATH that starts with ${NAME:-~/DIR} goes by the
// variable NAME, both on the host and in the lane, and by ~/DIR where that is not set.
func parseEntry(text, home string, hostEnv, laneEnv []string) (entry, error) {
	rest, excludes := strings.CutPrefix(text, "!")
	variable, usualDir := "", ""
	if match := variablePrefix.FindStringSubmatch(rest); match != nil {
		variable, usualDir, rest = match[1], match[2], rest[len(match[0]):]
	}
	rest, place, hasPlace := strings.Cut(rest, ":")
	source := usualDir + rest
	if !hasPlace {
		place = source
		if dir, inHome := beneath(layout.Home, environ.Lookup(laneEnv, variable)); inHome {
			place = "~/" + dir + rest
		}
	}
	if dir := environ.Lookup(hostEnv, variable); filepath.IsAbs(dir) || strings.HasPrefix(dir, "~/") {
		source = dir + rest
	}

	place, inHome := strings.CutPrefix(place, "~/")
	place = filepath.Clean(place)
	switch {
	case strings.ContainsFunc(text, unicode.IsControl) || !filepath.IsAbs(source) && !strings.HasPrefix(source, "~/"):
		return entry{}, fault.Input("%q is not the path of a file or directory", text).
			Hint(`write it as "~/.claude/skills"; %q stands for the preset's own`, Default)
	case strings.Contains(text, "*"):
		return entry{}, fault.Input("%q has a wildcard", text).Hint("name the directory, or each file")
	case !inHome || place == "." || !filepath.IsLocal(place):
		return entry{}, fault.Input("%q has no place beneath the lane's HOME", text).
			Hint(`start it with ~/, or give it a place, as in "/srv/team/skills:~/.claude/skills"`)
	}
	if inHome, ok := strings.CutPrefix(source, "~/"); ok {
		source = filepath.Join(home, inHome)
	}
	return entry{source: filepath.Clean(source), place: place, excludes: excludes}, nil
}

// entriesOf returns a request's entries. The person's come first, so that they win a place.
func entriesOf(r Request, home string) (entries []entry, err error) {
	var defaults []string
	for _, text := range r.Entries {
		if text == Default {
			defaults = r.Defaults
			continue
		}
		e, err := parseEntry(text, home, r.HostEnv, r.LaneEnv)
		if err != nil {
			return nil, err
		}
		e.named = true
		entries = append(entries, e)
	}
	for _, text := range defaults {
		e, err := parseEntry(text, home, r.HostEnv, r.LaneEnv)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}
