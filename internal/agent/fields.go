package agent

import (
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Choices are what a lane's plan decides for a preset. They fill the {fields} in the preset's text.
type Choices struct {
	// Search says that the person has opted in to the vendor's own web search.
	Search bool
	// Provider is the name of the provider that the lane uses.
	Provider string
	// Setup tells the agent how to reach that provider.
	Setup Setup
	// Placeholder is what the lane has in place of the API key.
	Placeholder string
}

// fields are the values of the {fields} in a preset's text, by name.
type fields map[string]string

func (c Choices) fields() fields {
	return fields{
		"worktree": layout.Worktree,
		"home":     layout.Home,
		"guest":    layout.Guest,
		"provider": c.Provider,
		"key_end":  c.Placeholder[max(0, len(c.Placeholder)-20):], // an agent may know an approved key by its end
	}
}

// fieldPattern also matches a shell's ${name}, so that it can be told from a field.
var fieldPattern = lazyregexp.New(`\$?\{[a-z_]+\}`)

// fill replaces the fields in text. It does not look for fields in their values.
func (f fields) fill(text string) string {
	return fieldPattern.ReplaceAllStringFunc(text, func(match string) string {
		if value, known := f[strings.Trim(match, "{}")]; known {
			return value
		}
		return match
	})
}

func (f fields) fillAll(texts []string) []string {
	filled := make([]string, len(texts))
	for i, text := range texts {
		filled[i] = f.fill(text)
	}
	return filled
}

// usesOnly returns a check that a text has no fields but those of Choices and the further ones.
func usesOnly(further ...string) func(string) error {
	return func(text string) error {
		if !strings.Contains(text, "{") {
			return nil
		}
		known := append(slices.Sorted(maps.Keys(Choices{}.fields())), further...)
		for _, match := range fieldPattern.FindAllString(text, -1) {
			if match[0] != '$' && !slices.Contains(known, strings.Trim(match, "{}")) {
				return fault.Input("unknown field %s", match).Hint("the fields here are {%s}", strings.Join(known, "}, {"))
			}
		}
		return nil
	}
}
