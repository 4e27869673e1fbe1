package homepack

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// sessions are where the agents of the presets keep what they need to resume.
var sessions = []string{".claude", ".claude.json", ".codex", ".gemini", ".local/share/opencode"}

// A part is some entries that belong together, such as all of .cache/bazel or .claude/projects.
type part struct {
	name      string
	isSession bool
	entries   []entry
	bytes     int64 // in an archive
}

// choose returns as many of the entries as fit in an archive, in the same order.
func choose(entries []entry) []entry {
	s := &selection{dirs: map[string]entry{}, kept: map[string]bool{}}
	for _, e := range entries {
		if e.info.IsDir() {
			s.dirs[e.name] = e
		}
	}
	for _, p := range partsOf(entries) {
		// Half of a tool is worse than none, but an agent needs only its latest session.
		if s.addIfFits(p.entries...) || !p.isSession {
			continue
		}
		slices.SortStableFunc(p.entries, func(a, b entry) int { return b.info.ModTime().Compare(a.info.ModTime()) })
		for _, e := range p.entries {
			s.addIfFits(e)
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !s.kept[e.name] })
}

// partsOf groups entries. The sessions' parts come first, and then smaller ones before larger.
func partsOf(entries []entry) []*part {
	parts := map[string]*part{}
	for _, e := range entries {
		name, isSession := partName(e.name)
		if parts[name] == nil {
			parts[name] = &part{name: name, isSession: isSession}
		}
		p, c := parts[name], e.cost()
		p.entries = append(p.entries, e)
		p.bytes += c.content + c.overhead
	}
	return slices.SortedFunc(maps.Values(parts), func(a, b *part) int {
		switch {
		case a.isSession == b.isSession:
			return cmp.Or(cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.name, b.name))
		case a.isSession:
			return -1
		}
		return 1
	})
}

// partName returns the part that a path is in. That is mostly its first two elements.
func partName(name string) (part string, isSession bool) {
	depth := 2
	if fileio.Within(name, ".local") {
		depth = 3 // such as .local/share/pipx
	}
	for _, dir := range sessions {
		if fileio.Within(name, dir) {
			depth, isSession = strings.Count(dir, "/")+2, true
		}
	}
	elements := strings.Split(name, "/")
	return strings.Join(elements[:min(depth, len(elements))], "/"), isSession
}

func (e entry) cost() cost {
	if !e.info.Mode().IsRegular() {
		return costOf(e.name, e.target, 0)
	}
	return costOf(e.name, "", e.info.Size())
}

// A selection is the entries that have been chosen so far.
type selection struct {
	dirs map[string]entry // all of them, chosen or not
	kept map[string]bool
	used cost
}

// addIfFits adds entries with the directories above them, all or none, and reports which.
func (s *selection) addIfFits(entries ...entry) bool {
	added := map[string]bool{}
	used := s.used
	add := func(e entry) {
		if !s.kept[e.name] && !added[e.name] {
			added[e.name] = true
			used = used.plus(e.cost())
		}
	}
	for _, e := range entries {
		for dir := range fileio.Parents(e.name) {
			add(s.dirs[dir])
		}
		add(e)
		if !used.fits() {
			return false
		}
	}
	maps.Copy(s.kept, added)
	s.used = used
	return true
}
