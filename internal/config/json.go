package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

const maxFileBytes = 1 << 20

// A document is a JSON file whose values know where they stand in it.
type document struct {
	path string
	text []byte
	root *node
}

// A node is one JSON value.
type node struct {
	doc        *document
	parent     *node
	name       string // in its parent, if that is an object
	start, end int    // in doc.text
	token      json.Token
	children   []*node
}

func (n *node) isObject() bool { return n.token == json.Delim('{') }
func (n *node) isList() bool   { return n.token == json.Delim('[') }

// member returns the object's value of that name, or nil.
func (n *node) member(name string) *node {
	for _, child := range n.children {
		if child.name == name {
			return child
		}
	}
	return nil
}

// key returns the dotted name that leads to n, without control characters.
func (n *node) key() string {
	if n.parent == nil {
		return ""
	}
	above := n.parent.key()
	if n.parent.isList() {
		return above
	}
	quoted := fmt.Sprintf("%.200q", n.name)
	if above != "" {
		above += "."
	}
	return above + quoted[1:len(quoted)-1]
}

// where returns "file:line: key".
func (n *node) where() string { return n.doc.at(n.start) + ": " + n.key() }

func (n *node) errorf(format string, args ...any) *fault.Error {
	return fault.Input("%s: %w", n.where(), fmt.Errorf(format, args...))
}

func (d *document) at(offset int) string {
	return fmt.Sprintf("%s:%d", d.path, 1+bytes.Count(d.text[:offset], []byte("\n")))
}

// readDocument returns nil if there is no such file.
func readDocument(path string) (*document, error) {
	f, err := openRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	return parseDocument(path, text)
}

// openRegular opens a regular file, and does not hang on a FIFO.
func openRegular(path string) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, fmt.Errorf("%q is not a regular file", path)
	}
	return f, nil
}

func parseDocument(path string, text []byte) (*document, error) {
	d := &document{path: path, text: text}
	body := textfile.TrimBOM(text)
	switch {
	case len(text) > maxFileBytes:
		return nil, fault.Input("%s is over the limit of 1 MiB", path)
	case bytes.IndexByte(body, 0) >= 0:
		return nil, fault.Input("%s is UTF-16 or binary", path).Hint("save it as UTF-8")
	case !utf8.Valid(body):
		return nil, fault.Input("%s is not UTF-8", path).Hint("save it as UTF-8")
	case len(bytes.TrimSpace(body)) == 0:
		return nil, fault.Input("%s is empty", path).Hint(`write {"version": 1} in it, or remove it`)
	}
	p := parser{doc: d, Decoder: json.NewDecoder(bytes.NewReader(body)), base: len(text) - len(body)}
	p.UseNumber()
	var syntax *json.SyntaxError
	if err := json.Unmarshal(body, new(json.RawMessage)); errors.As(err, &syntax) {
		return nil, d.explain(p.base+int(syntax.Offset)-1, syntax)
	}
	var err error
	if d.root, err = p.value(nil, ""); err != nil {
		return nil, err
	}
	if !d.root.isObject() {
		return nil, fault.Input("%s: the settings must be one JSON object, in braces", d.at(d.root.start))
	}
	return d, nil
}

// explain names the habits from other formats that JSON forbids.
func (d *document) explain(offset int, err *json.SyntaxError) error {
	before := bytes.TrimSpace(d.text[:offset])
	switch rest := d.text[offset:]; {
	case rest[0] == '#' || bytes.HasPrefix(rest, []byte("//")) || bytes.HasPrefix(rest, []byte("/*")):
		return fault.Input("%s: JSON has no comments", d.at(offset)).Hint("remove the comment")
	case (rest[0] == '}' || rest[0] == ']') && bytes.HasSuffix(before, []byte(",")):
		return fault.Input("%s: JSON allows no trailing comma", d.at(bytes.LastIndexByte(d.text[:offset], ','))).
			Hint("remove the comma before %c", rest[0])
	case rest[0] == '\'' || bytes.HasPrefix(rest, []byte("“")):
		return fault.Input("%s: JSON needs straight double quotes", d.at(offset))
	}
	return fault.Input("%s: invalid JSON: %w", d.at(offset), err)
}

// A parser builds nodes from text that is known to be valid JSON.
type parser struct {
	*json.Decoder
	doc  *document
	base int // the length of the BOM
}

func (p parser) offset() int { return p.base + int(p.InputOffset()) }

func (p parser) value(parent *node, name string) (n *node, err error) {
	rest := bytes.TrimLeft(p.doc.text[p.offset():], " \t\r\n:,")
	n = &node{doc: p.doc, parent: parent, name: name, start: len(p.doc.text) - len(rest)}
	if n.token, err = p.Token(); err != nil {
		return nil, err
	}
	if n.isObject() || n.isList() {
		if err := p.children(n); err != nil {
			return nil, err
		}
	}
	n.end = p.offset()
	return n, nil
}

func (p parser) children(n *node) error {
	seen := make(map[string]bool)
	for p.More() {
		var name string
		if n.isObject() {
			token, err := p.Token()
			if err != nil {
				return err
			}
			name, _ = token.(string)
		}
		child, err := p.value(n, name)
		if err != nil {
			return err
		}
		if n.isObject() && seen[name] {
			return child.errorf("duplicate key").Hint("merge the two into one")
		}
		seen[name] = true
		n.children = append(n.children, child)
	}
	_, err := p.Token() // the closing bracket
	return err
}
