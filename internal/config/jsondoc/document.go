// Package jsondoc reads and edits a JSON file that a person keeps. Its errors name
// file, line and key, and its edits leave the rest of the file as it was. It does not
// know what any key means. Call Read, and walk the Nodes from Document.Root.
package jsondoc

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

	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

const maxFileBytes = 1 << 20

// A Document is a parsed settings file. It remembers the position and layout of
// every value, so that an error can name a line and an edit can keep the rest.
type Document struct {
	path   string
	bom    []byte       // the file's byte order mark, if it has one
	text   []byte       // the file as it was read, without bom
	syntax hujson.Value // edits change this tree
	Root   *Node
}

// position returns "file:line" for an offset in d.text.
func (d *Document) position(offset int) string {
	return fmt.Sprintf("%s:%d", d.path, 1+bytes.Count(d.text[:offset], []byte("\n")))
}

// Read reads and parses a file. It returns nil if there is no such file.
func Read(path string) (*Document, error) {
	f, err := OpenRegular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	return Parse(path, content)
}

// OpenRegular opens a regular file. It refuses anything else, and does not hang on a FIFO.
func OpenRegular(path string) (*os.File, error) {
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

// Parse parses content, which must be one JSON object with no duplicate keys.
func Parse(path string, content []byte) (*Document, error) {
	if len(content) > maxFileBytes {
		return nil, fault.Input("%s is over the limit of 1 MiB", path)
	}
	text := textfile.TrimBOM(content)
	d := &Document{path: path, bom: content[:len(content)-len(text)], text: text}
	err := d.checkSyntax()
	if err != nil {
		return nil, err
	}
	if d.syntax, err = hujson.Parse(text); err != nil {
		return nil, fault.Input("%s: %w", path, err)
	}
	d.Root = &Node{doc: d, syntax: &d.syntax}
	if err := d.Root.build(); err != nil {
		return nil, err
	}
	if !d.Root.IsObject() {
		return nil, fault.Input("%s: the settings must be one JSON object, in braces", d.position(d.syntax.StartOffset))
	}
	return d, nil
}

// checkSyntax refuses anything but standard JSON in UTF-8. It has to run before
// hujson, which accepts comments and trailing commas, has no limit on nesting,
// and quotes a malformed value in its errors, although that may be a secret.
func (d *Document) checkSyntax() error {
	switch {
	case bytes.IndexByte(d.text, 0) >= 0:
		return fault.Input("%s is UTF-16 or binary", d.path).Hint("save it as UTF-8")
	case !utf8.Valid(d.text):
		return fault.Input("%s is not UTF-8", d.path).Hint("save it as UTF-8")
	case len(bytes.TrimSpace(d.text)) == 0:
		return fault.Input("%s is empty", d.path).Hint(`write {"version": 1} in it, or remove it`)
	}
	err := json.Unmarshal(d.text, new(json.RawMessage))
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return d.explainSyntaxError(syntaxErr)
	}
	return err
}

// explainSyntaxError adds the line to err. It has its own words for the mistakes
// that people bring from other formats: comments, trailing commas and other quotes.
func (d *Document) explainSyntaxError(err *json.SyntaxError) error {
	offset := int(err.Offset) - 1 // Offset counts the offending byte too
	before, rest := d.text[:offset], d.text[offset:]
	switch {
	case rest[0] == '#' || bytes.HasPrefix(rest, []byte("//")) || bytes.HasPrefix(rest, []byte("/*")):
		return fault.Input("%s: JSON has no comments", d.position(offset)).Hint("remove the comment")
	case (rest[0] == '}' || rest[0] == ']') && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")):
		return fault.Input("%s: JSON allows no trailing comma", d.position(bytes.LastIndexByte(before, ','))).
			Hint("remove the comma before %c", rest[0])
	case rest[0] == '\'' || bytes.HasPrefix(rest, []byte("“")):
		return fault.Input("%s: JSON needs straight double quotes", d.position(offset))
	}
	return fault.Input("%s: invalid JSON: %w", d.position(offset), err)
}
