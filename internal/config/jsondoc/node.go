package jsondoc

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/util/fault"
)

// A Node is one JSON value of a document. Unlike a hujson.Value it knows its
// parent and its key, so that an error about it can name file, line and key.
type Node struct {
	doc    *Document
	Parent *Node
	Name   string // its key, if the parent is an object

	syntax     *hujson.Value // the value in doc.syntax
	nameSyntax *hujson.Value // the key in doc.syntax, if the parent is an object

	kind     hujson.Kind
	Scalar   any     // a string, bool or json.Number; nil for null, an object or a list
	Children []*Node // the members of an object, or the items of a list
}

// build fills in n and everything below it from n.syntax. It refuses duplicate keys.
func (n *Node) build() error {
	n.kind = n.syntax.Value.Kind()
	switch value := n.syntax.Value.(type) {
	case hujson.Literal:
		n.Scalar = scalarOf(value)
	case *hujson.Array:
		for i := range value.Elements {
			item := &Node{doc: n.doc, Parent: n, syntax: &value.Elements[i]}
			if err := item.build(); err != nil {
				return err
			}
			n.Children = append(n.Children, item)
		}
	case *hujson.Object:
		seen := make(map[string]bool)
		for i := range value.Members {
			member := &value.Members[i]
			name := member.Name.Value.(hujson.Literal).String()
			child := &Node{doc: n.doc, Parent: n, Name: name, syntax: &member.Value, nameSyntax: &member.Name}
			if err := child.build(); err != nil {
				return err
			}
			if seen[name] {
				return child.Errorf("duplicate key").Hint("merge the two into one")
			}
			seen[name] = true
			n.Children = append(n.Children, child)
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

// IsObject reports whether n is a JSON object.
func (n *Node) IsObject() bool { return n.kind == '{' }

// IsList reports whether n is a JSON array.
func (n *Node) IsList() bool { return n.kind == '[' }

// Member returns the value that the object n has under name, or nil.
func (n *Node) Member(name string) *Node {
	for _, child := range n.Children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// Lookup returns the value under a dotted key such as "checks.lane", or nil.
func (n *Node) Lookup(dottedKey string) (*Node, error) {
	for name := range strings.SplitSeq(dottedKey, ".") {
		if !n.IsObject() {
			return nil, n.MustBe("an object").Hint(`write it as {%q: ...}`, name)
		}
		n = n.Member(name)
		if n == nil {
			return nil, nil
		}
	}
	return n, nil
}

// Depth returns how many objects and lists enclose n.
func (n *Node) Depth() int {
	if n.Parent == nil {
		return 0
	}
	return n.Parent.Depth() + 1
}

// DottedKey returns the keys that lead to n, joined by dots. It is for messages,
// so it shortens a long key and escapes control characters.
func (n *Node) DottedKey() string {
	if n.Parent == nil {
		return ""
	}
	prefix := n.Parent.DottedKey()
	if n.Parent.IsList() {
		return prefix
	}
	if prefix != "" {
		prefix += "."
	}
	quoted := fmt.Sprintf("%.200q", n.Name)
	return prefix + quoted[1:len(quoted)-1]
}

// File returns the path of the file that holds n.
func (n *Node) File() string { return n.doc.path }

// Minimized returns the text of n without its layout, or "" if n is nil.
func (n *Node) Minimized() string {
	if n == nil {
		return ""
	}
	syntax := n.syntax.Clone()
	syntax.Minimize()
	return syntax.String()
}

// Position returns "file:line: key".
func (n *Node) Position() string {
	return n.doc.position(n.syntax.StartOffset) + ": " + n.DottedKey()
}

// Errorf returns an input error that starts with n's position.
func (n *Node) Errorf(format string, args ...any) *fault.Error {
	return fault.Input("%s: %w", n.Position(), fmt.Errorf(format, args...))
}

// MustBe returns the error for a value of the wrong type or range. It does not
// quote the value, which may be a secret.
func (n *Node) MustBe(want string) *fault.Error { return n.Errorf("must be %s", want) }

// Decode returns n as a map[string]any, an []any or a scalar, as a json.Decoder with UseNumber would.
func (n *Node) Decode() any {
	switch {
	case n.IsObject():
		object := make(map[string]any)
		for _, child := range n.Children {
			object[child.Name] = child.Decode()
		}
		return object
	case n.IsList():
		list := []any{}
		for _, child := range n.Children {
			list = append(list, child.Decode())
		}
		return list
	}
	return n.Scalar
}

// ParseString passes the string n to parse, and adds n's position to any error.
func ParseString[T any](n *Node, parse func(string) (T, error)) (T, error) {
	var zero T
	s, ok := n.Scalar.(string)
	if !ok {
		return zero, n.MustBe("a string")
	}
	if strings.ContainsRune(s, 0) {
		return zero, n.Errorf("cannot hold a NUL character")
	}
	value, err := parse(s)
	if err != nil {
		return zero, n.Errorf("%w", err)
	}
	return value, nil
}

// AppendStrings passes each string of the list n to parse, and appends the results to dst.
func (n *Node) AppendStrings(dst *[]string, parse func(string) (string, error)) error {
	if !n.IsList() {
		return n.MustBe("a list of strings")
	}
	for _, item := range n.Children {
		s, err := ParseString(item, parse)
		if err != nil {
			return err
		}
		*dst = append(*dst, s)
	}
	return nil
}

// Command reads n as a program and its arguments.
func (n *Node) Command() ([]string, error) {
	if _, ok := n.Scalar.(string); ok {
		return nil, n.MustBe("a list of arguments, not one string").
			Hint(`write it as ["npm", "test"], or ["sh", "-c", "..."] for a shell`)
	}
	var argv []string
	if err := n.AppendStrings(&argv, func(s string) (string, error) { return s, nil }); err != nil {
		return nil, err
	}
	if len(argv) == 0 || argv[0] == "" {
		return nil, n.Errorf("the command is empty")
	}
	return argv, nil
}

// Boolean reads n as true or false.
func (n *Node) Boolean() (bool, error) {
	value, ok := n.Scalar.(bool)
	if !ok {
		return false, n.MustBe("true or false")
	}
	return value, nil
}

// Number returns n's value, and whether n is a number that fits a float64.
func (n *Node) Number() (float64, bool) {
	number, _ := n.Scalar.(json.Number)
	f, err := number.Float64()
	return f, err == nil
}

// NumberAsString returns a copy of n in which a number has become a string. A
// bare 60 then reaches the parser of durations, whose error asks for a unit.
func (n *Node) NumberAsString() *Node {
	converted := *n
	if number, ok := n.Scalar.(json.Number); ok {
		converted.kind, converted.Scalar = '"', number.String()
	}
	return &converted
}

// Split returns a string as a list node of the pieces that split gives, and any other node unchanged.
func (n *Node) Split(split func(string) []string) *Node {
	s, ok := n.Scalar.(string)
	if !ok {
		return n
	}
	list := *n
	list.kind, list.Scalar = '[', nil
	for _, entry := range split(s) {
		item := *n
		item.Scalar = entry
		list.Children = append(list.Children, &item)
	}
	return &list
}
