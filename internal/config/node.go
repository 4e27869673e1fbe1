package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/util/fault"
)

// A node is one JSON value of a document. Unlike a hujson.Value it knows its
// parent and its key, so that an error about it can name file, line and key.
type node struct {
	doc    *document
	parent *node
	name   string // its key, if the parent is an object

	syntax     *hujson.Value // the value in doc.syntax
	nameSyntax *hujson.Value // the key in doc.syntax, if the parent is an object

	kind     hujson.Kind
	scalar   any     // a string, bool or json.Number; nil for null, an object or a list
	children []*node // the members of an object, or the items of a list
}

// build fills in n and everything below it from n.syntax. It refuses duplicate keys.
func (n *node) build() error {
	n.kind = n.syntax.Value.Kind()
	switch value := n.syntax.Value.(type) {
	case hujson.Literal:
		n.scalar = scalarOf(value)
	case *hujson.Array:
		for i := range value.Elements {
			item := &node{doc: n.doc, parent: n, syntax: &value.Elements[i]}
			if err := item.build(); err != nil {
				return err
			}
			n.children = append(n.children, item)
		}
	case *hujson.Object:
		seen := make(map[string]bool)
		for i := range value.Members {
			member := &value.Members[i]
			name := member.Name.Value.(hujson.Literal).String()
			child := &node{doc: n.doc, parent: n, name: name, syntax: &member.Value, nameSyntax: &member.Name}
			if err := child.build(); err != nil {
				return err
			}
			if seen[name] {
				return child.errorf("duplicate key").Hint("merge the two into one")
			}
			seen[name] = true
			n.children = append(n.children, child)
		}
	}
	return nil
}

func scalarOf(literal hujson.Literal) any {
	switch literal.Kind() {
	case '"':
		return literal.String()
	case '0':
		return json.Number(literal)
	case 't', 'f':
		return literal.Bool()
	}
	return nil
}

func (n *node) isObject() bool { return n.kind == '{' }
func (n *node) isList() bool   { return n.kind == '[' }

// member returns the value that the object n has under name, or nil.
func (n *node) member(name string) *node {
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

// lookup returns the value under a dotted key such as "checks.lane", or nil.
func (n *node) lookup(dottedKey string) (*node, error) {
	for name := range strings.SplitSeq(dottedKey, ".") {
		if !n.isObject() {
			return nil, n.mustBe("an object").Hint(`write it as {%q: ...}`, name)
		}
		n = n.member(name)
		if n == nil {
			return nil, nil
		}
	}
	return n, nil
}

// depth returns how many objects and lists enclose n.
func (n *node) depth() int {
	if n.parent == nil {
		return 0
	}
	return n.parent.depth() + 1
}

// dottedKey returns the keys that lead to n, joined by dots. It is for messages,
// so it shortens a long key and escapes control characters.
func (n *node) dottedKey() string {
	if n.parent == nil {
		return ""
	}
	prefix := n.parent.dottedKey()
	if n.parent.isList() {
		return prefix
	}
	if prefix != "" {
		prefix += "."
	}
	quoted := fmt.Sprintf("%.200q", n.name)
	return prefix + quoted[1:len(quoted)-1]
}

// position returns "file:line: key".
func (n *node) position() string {
	return n.doc.position(n.syntax.StartOffset) + ": " + n.dottedKey()
}

// errorf returns an input error that starts with n's position.
func (n *node) errorf(format string, args ...any) *fault.Error {
	return fault.Input("%s: %w", n.position(), fmt.Errorf(format, args...))
}

// mustBe returns the error for a value of the wrong type or range. It does not
// quote the value, which may be a secret.
func (n *node) mustBe(want string) *fault.Error { return n.errorf("must be %s", want) }

// decode returns n as a map[string]any, an []any or a scalar, as a json.Decoder with UseNumber would.
func (n *node) decode() any {
	switch {
	case n.isObject():
		object := make(map[string]any)
		for _, child := range n.children {
			object[child.name] = child.decode()
		}
		return object
	case n.isList():
		list := []any{}
		for _, child := range n.children {
			list = append(list, child.decode())
		}
		return list
	}
	return n.scalar
}

// parseString passes the string n to parse, and adds n's position to any error.
func parseString[T any](n *node, parse func(string) (T, error)) (T, error) {
	var zero T
	s, ok := n.scalar.(string)
	if !ok {
		return zero, n.mustBe("a string")
	}
	if strings.ContainsRune(s, 0) {
		return zero, n.errorf("cannot hold a NUL character")
	}
	value, err := parse(s)
	if err != nil {
		return zero, n.errorf("%w", err)
	}
	return value, nil
}

// appendStrings passes each string of the list n to parse, and appends the results to dst.
func (n *node) appendStrings(dst *[]string, parse func(string) (string, error)) error {
	if !n.isList() {
		return n.mustBe("a list of strings")
	}
	for _, item := range n.children {
		s, err := parseString(item, parse)
		if err != nil {
			return err
		}
		*dst = append(*dst, s)
	}
	return nil
}

// command reads n as a program and its arguments.
func (n *node) command() ([]string, error) {
	if _, ok := n.scalar.(string); ok {
		return nil, n.mustBe("a list of arguments, not one string").
			Hint(`write it as ["npm", "test"], or ["sh", "-c", "..."] for a shell`)
	}
	var argv []string
	if err := n.appendStrings(&argv, func(s string) (string, error) { return s, nil }); err != nil {
		return nil, err
	}
	if len(argv) == 0 || argv[0] == "" {
		return nil, n.errorf("the command is empty")
	}
	return argv, nil
}

func (n *node) boolean() (bool, error) {
	value, ok := n.scalar.(bool)
	if !ok {
		return false, n.mustBe("true or false")
	}
	return value, nil
}

// number returns n's value, and whether n is a number that fits a float64.
func (n *node) number() (float64, bool) {
	number, _ := n.scalar.(json.Number)
	f, err := number.Float64()
	return f, err == nil
}

// numberAsString returns a copy of n in which a number has become a string. A
// bare 60 then reaches the parser of durations, whose error asks for a unit.
func (n *node) numberAsString() *node {
	converted := *n
	if number, ok := n.scalar.(json.Number); ok {
		converted.kind, converted.scalar = '"', number.String()
	}
	return &converted
}

// commaList returns a comma-separated string as a list node, and any other node unchanged.
func (n *node) commaList() *node {
	s, ok := n.scalar.(string)
	if !ok {
		return n
	}
	list := *n
	list.kind, list.scalar = '[', nil
	for _, entry := range splitCommas(s) {
		item := *n
		item.scalar = entry
		list.children = append(list.children, &item)
	}
	return &list
}

// splitCommas splits s at commas, and drops blank entries.
func splitCommas(s string) []string {
	return slices.DeleteFunc(strings.Split(s, ","), func(entry string) bool { return strings.TrimSpace(entry) == "" })
}
