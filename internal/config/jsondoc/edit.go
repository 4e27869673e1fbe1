package jsondoc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// The methods in this file edit a document's syntax tree, and leave every other
// byte of the file alone. They do not update the nodes: to read the result,
// parse what Pack returns.

// Pack returns the content of the file with all edits applied.
func (d *Document) Pack() []byte { return slices.Concat(d.bom, d.syntax.Pack()) }

// SetValue replaces n with value.
func (n *Node) SetValue(value any) error {
	encoded, err := n.doc.encode(value, n.Depth())
	if err != nil {
		return err
	}
	n.syntax.Value = encoded
	return nil
}

// SetName changes the key of n, which is a member of an object.
func (n *Node) SetName(name string) { n.nameSyntax.Value = hujson.String(name) }

// AddMember appends a member to the object n, on a line of its own. It may move
// the other members in memory, so edit those first.
func (n *Node) AddMember(name string, value any) error {
	depth := n.Depth() + 1
	encoded, err := n.doc.encode(value, depth)
	if err != nil {
		return err
	}
	object := n.syntax.Value.(*hujson.Object)
	if len(object.Members) == 0 {
		object.AfterExtra = n.doc.lineBreak(depth - 1) // before the closing brace
	}
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: n.doc.lineBreak(depth), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: encoded},
	})
	return nil
}

const indent = "  "

// encode returns the syntax tree of value, laid out for that depth in d.
func (d *Document) encode(value any, depth int) (hujson.ValueTrimmed, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	syntax, err := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), d.lineBreak(depth)))
	return syntax.Value, err
}

// lineBreak returns the line ending that the file uses, followed by the indentation for depth.
func (d *Document) lineBreak(depth int) []byte {
	ending := "\n"
	if bytes.Contains(d.text, []byte("\r\n")) {
		ending = "\r\n"
	}
	return []byte(ending + strings.Repeat(indent, depth))
}
