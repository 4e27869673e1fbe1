package compose

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"
	"go.yaml.in/yaml/v3"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const maxFileBytes = 256 << 10

// wrongType matches the library's words for a value of the wrong shape, which name a Go type.
var wrongType = lazyregexp.New(`cannot unmarshal !!(\w+).* into .*`)

// decode reads a YAML file into doc.
func decode(files Files, name string, doc any) error {
	if !files.Has(name) {
		return fault.Input("%s does not exist", name)
	}
	text := files.Text(name)
	if len(text) > maxFileBytes {
		return fault.Input("%s is over the limit of 256 KiB", name)
	}
	// Decoding all of it at once lets the library refuse aliases that multiply without end.
	err := yaml.Unmarshal([]byte(text), new(any))
	if err == nil {
		err = yaml.Unmarshal([]byte(text), doc)
	}
	if err == nil {
		return nil
	}
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if wrong, ok := errors.AsType[*yaml.TypeError](err); ok {
		cause = wrongType.ReplaceAllStringFunc(wrong.Errors[0], func(words string) string {
			return "unexpected " + shapeName(wrongType.FindStringSubmatch(words)[1])
		})
	}
	// The library's words do not name these two, and an editor does not show them.
	switch {
	case strings.Contains(text, "\n\t"):
		cause += " (YAML allows no tab for indenting)"
	case strings.Contains(text, "\u00a0"):
		cause += " (the file has a no-break space, which YAML does not take for a space)"
	}
	return fault.Input("%s: %s", name, cause)
}

func shapeName(tag string) string {
	switch tag {
	case "seq":
		return "list"
	case "map":
		return "mapping"
	}
	return "single value"
}

// variables are written as a mapping or as a list of NAME=VALUE.
// A nil value is a bare name, which asks for the host's value.
type variables map[string]*string

func (v *variables) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode {
		return node.Decode((*map[string]*string)(v))
	}
	if strings.HasPrefix(node.Value, "${{") {
		return nil // a workflow computes them
	}
	var entries []string
	if err := node.Decode(&entries); err != nil {
		return err
	}
	*v = variables{}
	for _, entry := range entries {
		v.add(entry)
	}
	return nil
}

// add adds NAME=VALUE or a bare NAME.
func (v variables) add(entry string) {
	name, value, hasValue := strings.Cut(entry, "=")
	v[name] = nil
	if hasValue {
		v[name] = &value
	}
}

// paths are written as one path or a list, in which each may be a mapping with "path".
type paths []string

func (p *paths) UnmarshalYAML(node *yaml.Node) error {
	switch node.Kind {
	case yaml.MappingNode:
		var long struct{ Path paths }
		err := node.Decode(&long)
		*p = long.Path
		return err
	case yaml.SequenceNode:
		var items []paths
		err := node.Decode(&items)
		*p = slices.Concat(items...)
		return err
	}
	*p = paths{node.Value}
	return nil
}

// A command is written as a list of words, or as a line that is split as a shell would.
type command struct {
	line  string
	words []string
}

func (c *command) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&c.line)
	}
	return node.Decode(&c.words)
}

// split returns the words, with their variables filled in. It runs nothing.
func (c command) split(expand func(string) string) ([]string, error) {
	if c.line == "" {
		return expandAll(c.words, expand), nil
	}
	words, err := new(shellwords.Parser).Parse(expand(c.line))
	if err != nil {
		return nil, fmt.Errorf("%q has an open quote or a stray bracket", c.line)
	}
	return words, nil
}

func expandAll(texts []string, expand func(string) string) []string {
	var expanded []string
	for _, text := range texts {
		expanded = append(expanded, expand(text))
	}
	return expanded
}
