package tools

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Arguments are those of one call, as encoding/json decodes them.
type Arguments map[string]any

func (a Arguments) text(name string) string { s, _ := a[name].(string); return s }
func (a Arguments) number(name string) int  { n, _ := a[name].(float64); return int(n) }
func (a Arguments) flag(name string) bool   { b, _ := a[name].(bool); return b }

// Parameter describes one argument. Type is a type of JSON Schema.
type Parameter struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Required    bool   `json:"required"`

	fallback any      // as encoding/json would decode it
	choices  []string // matched in any letter case
	min, max float64  // both zero for any number
	inner    object   // the schema of a list's items or an object's values
}

type object = map[string]any

// Schema returns the JSON Schema of t's arguments.
func (t Tool) Schema() map[string]any {
	properties, required := object{}, []string{}
	for _, p := range t.Parameters {
		schema := object{"type": p.Type, "description": p.Description}
		if p.fallback != nil {
			schema["default"] = p.fallback
		}
		if p.choices != nil {
			schema["enum"] = p.choices
		}
		if p.max != 0 {
			schema["minimum"], schema["maximum"] = p.min, p.max
		}
		switch p.Type {
		case "array":
			schema["items"] = p.inner
		case "object":
			schema["additionalProperties"] = p.inner
		}
		if properties[p.Name] = schema; p.Required {
			required = append(required, p.Name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// Usage is t's name and its KEY=VALUE words, with their defaults.
func (t Tool) Usage() string {
	words := []string{t.Name}
	for _, p := range t.Parameters {
		word := p.Name + "=" + strings.ToUpper(p.Type)
		if p.fallback != nil {
			word = p.Name + "=" + strings.Trim(encode(p.fallback, ""), `"`)
		}
		if !p.Required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (t Tool) misuse(format string, args ...any) error {
	return fault.Input(format, args...).Hint("%s", t.Usage())
}

func (t Tool) parameter(name string) (Parameter, error) {
	i := slices.IndexFunc(t.Parameters, func(p Parameter) bool { return p.Name == name })
	if i < 0 {
		return Parameter{}, t.misuse("%s has no argument %.64q", t.Name, name)
	}
	return t.Parameters[i], nil
}

// ParseArguments reads KEY=VALUE words. A string is taken as it stands, and any other value as JSON.
func ParseArguments(t Tool, words []string) (Arguments, error) {
	args := Arguments{}
	for _, word := range words {
		name, text, ok := strings.Cut(word, "=")
		if !ok {
			return nil, t.misuse("%.64q is not KEY=VALUE", word)
		}
		p, err := t.parameter(name)
		if err != nil {
			return nil, err
		}
		if _, twice := args[name]; twice {
			return nil, t.misuse("%s is given twice", name)
		}
		if p.Type == "boolean" {
			text = strings.ToLower(text)
		}
		var value any
		if p.Type == "string" || json.Unmarshal([]byte(text), &value) != nil {
			value = text // complete says what is wrong with it
		}
		args[name] = value
	}
	return t.complete(args)
}

// complete checks args, and returns a copy with the defaults. A null counts as absent.
func (t Tool) complete(args Arguments) (Arguments, error) {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if _, err := t.parameter(name); err != nil {
			return nil, err
		}
	}
	all := Arguments{}
	for _, p := range t.Parameters {
		switch value := args[p.Name]; {
		case value != nil:
			checked, ok := p.accept(value)
			if !ok {
				return nil, t.misuse("%s must be %s", p.Name, p.expects())
			}
			all[p.Name] = checked
		case p.Required:
			return nil, t.misuse("%s needs %s", t.Name, p.Name)
		case p.fallback != nil:
			all[p.Name] = p.fallback
		}
	}
	return all, nil
}

// accept reports whether p takes a value, and returns its usual spelling.
func (p Parameter) accept(value any) (any, bool) {
	switch v := value.(type) {
	case string:
		if i := slices.IndexFunc(p.choices, func(choice string) bool { return strings.EqualFold(choice, v) }); i >= 0 {
			return p.choices[i], true
		}
		return v, p.Type == "string" && p.choices == nil
	case float64:
		fits := p.Type == "number" || p.Type == "integer" && v == math.Trunc(v)
		return v, fits && (p.max == 0 || v >= p.min && v <= p.max)
	case bool:
		return v, p.Type == "boolean"
	case []any:
		return v, p.Type == "array"
	case object:
		return v, p.Type == "object"
	}
	return nil, false
}

func (p Parameter) expects() string {
	switch {
	case p.choices != nil:
		return "one of " + strings.Join(p.choices, ", ")
	case p.max != 0:
		return "a whole number from " + encode(p.min, "") + " to " + encode(p.max, "")
	}
	return map[string]string{
		"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
		"array": "a JSON list", "object": "a JSON object",
	}[p.Type]
}
