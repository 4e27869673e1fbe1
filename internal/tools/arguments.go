package tools

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
	"github.com/laneward/laneward/internal/util/fault"
)

// Arguments holds the arguments of one call, as encoding/json decodes them.
type Arguments map[string]any

// text, number and flag return the zero value for an argument that is absent.

func (a Arguments) text(name string) string {
	s, _ := a[name].(string)
	return s
}

func (a Arguments) number(name string) int {
	n, _ := a[name].(float64)
	return int(n)
}

func (a Arguments) flag(name string) bool {
	b, _ := a[name].(bool)
	return b
}

// Parameter describes one argument. Type is a type of JSON Schema.
type Parameter struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description"`
	Required    bool   `json:"required"`

	defaultValue  any      // with the type that encoding/json would decode it to
	choices       []string // matched in any letter case
	min, max      float64  // no range is enforced if both are zero
	elementSchema object   // the schema of a list's items or an object's values
}

type object = map[string]any

// Schema returns the JSON Schema of t's arguments.
func (t Tool) Schema() map[string]any {
	properties, required := object{}, []string{}
	for _, p := range t.Parameters {
		schema := object{"type": p.Type, "description": p.Description}
		if p.defaultValue != nil {
			schema["default"] = p.defaultValue
		}
		if p.choices != nil {
			schema["enum"] = p.choices
		}
		if p.max != 0 {
			schema["minimum"], schema["maximum"] = p.min, p.max
		}
		switch p.Type {
		case "array":
			schema["items"] = p.elementSchema
		case "object":
			schema["additionalProperties"] = p.elementSchema
		}
		properties[p.Name] = schema
		if p.Required {
			required = append(required, p.Name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

// Usage returns a one-line synopsis: t's name, then KEY=VALUE for each parameter, with
// its default if it has one.
func (t Tool) Usage() string {
	words := []string{t.Name}
	for _, p := range t.Parameters {
		word := p.Name + "=" + strings.ToUpper(p.Type)
		if p.defaultValue != nil {
			word = p.Name + "=" + strings.Trim(job.ReadableJSON(p.defaultValue, ""), `"`)
		}
		if !p.Required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func (t Tool) usageError(format string, args ...any) error {
	return fault.Input(format, args...).Hint("%s", t.Usage())
}

func (t Tool) parameter(name string) (Parameter, error) {
	i := slices.IndexFunc(t.Parameters, func(p Parameter) bool { return p.Name == name })
	if i < 0 {
		return Parameter{}, t.usageError("%s has no argument %.64q", t.Name, name)
	}
	return t.Parameters[i], nil
}

// ParseArguments parses KEY=VALUE words from a command line. The value of a string
// parameter is taken literally, and any other is parsed as JSON.
func ParseArguments(t Tool, words []string) (Arguments, error) {
	args := Arguments{}
	for _, word := range words {
		name, text, ok := strings.Cut(word, "=")
		if !ok {
			return nil, t.usageError("%.64q is not KEY=VALUE", word)
		}
		p, err := t.parameter(name)
		if err != nil {
			return nil, err
		}
		if _, twice := args[name]; twice {
			return nil, t.usageError("%s is given twice", name)
		}
		if p.Type == "boolean" {
			text = strings.ToLower(text)
		}
		var value any
		if p.Type == "string" || json.Unmarshal([]byte(text), &value) != nil {
			value = text // checkArguments reports a value of the wrong type
		}
		args[name] = value
	}
	return t.checkArguments(args)
}

// checkArguments validates args, and returns a copy with the defaults filled in. A
// null counts as absent.
func (t Tool) checkArguments(args Arguments) (Arguments, error) {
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
				return nil, t.usageError("%s must be %s", p.Name, p.expected())
			}
			all[p.Name] = checked
		case p.Required:
			return nil, t.usageError("%s needs %s", t.Name, p.Name)
		case p.defaultValue != nil:
			all[p.Name] = p.defaultValue
		}
	}
	return all, nil
}

// accept reports whether value is valid for p. It returns the value, in its listed
// spelling if p has choices.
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

// expected describes the values that p accepts, for an error message.
func (p Parameter) expected() string {
	switch {
	case p.choices != nil:
		return "one of " + strings.Join(p.choices, ", ")
	case p.max != 0:
		return "a whole number from " + job.ReadableJSON(p.min, "") + " to " + job.ReadableJSON(p.max, "")
	}
	return map[string]string{
		"string": "a string", "integer": "a whole number", "number": "a number", "boolean": "true or false",
		"array": "a JSON list", "object": "a JSON object",
	}[p.Type]
}
