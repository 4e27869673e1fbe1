package ignore

import (
	"context"
	"strings"
)

// SetSubmodules names the directories that are submodules, each before those that are
// nested in it. The rules above a submodule apply inside it too, since a project builds
// its submodules with its own tools. But where they ignore the submodule as a whole, as
// vendor/ does, only its own rules count.
func (m *Matcher) SetSubmodules(dirs []string) { m.submodules = dirs }

// Ignores reports whether the rules ignore name or a directory above it.
func (m *Matcher) Ignores(ctx context.Context, name string, isDir bool) (bool, error) {
	ignored, err := m.match(ctx, name, isDir)
	if !ignored || err != nil {
		return false, err
	}
	for _, dir := range m.submodules {
		if name == dir && isDir {
			return false, nil
		}
		relative, inside := strings.CutPrefix(name, dir+"/")
		if !inside {
			continue
		}
		whole, err := m.match(ctx, dir, true)
		if err != nil {
			return false, err
		}
		if whole {
			return m.within(dir).Ignores(ctx, relative, isDir)
		}
	}
	return true, nil
}

// within returns a matcher that has only the rules in dir, for paths that start there.
func (m *Matcher) within(dir string) *Matcher {
	if inner := m.inner[dir]; inner != nil {
		return inner
	}
	inner := New(m.git, m.tempParent, map[string][]byte{}, m.excludes)
	for name, rules := range m.rules {
		if relative, inside := strings.CutPrefix(name, dir+"/"); inside {
			inner.rules[relative] = rules
		}
	}
	for _, nested := range m.submodules {
		if relative, inside := strings.CutPrefix(nested, dir+"/"); inside {
			inner.submodules = append(inner.submodules, relative)
		}
	}
	m.inner[dir] = inner
	return inner
}
