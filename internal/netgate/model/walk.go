package model

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// These limit the stack, and the memory that it takes to find duplicate names.
const (
	maxDepth   = 128
	maxMembers = 10_000 // of one object
)

// maxWord limits how much of a string is decoded to be judged. No key, type, model or id is as long.
const maxWord = 1024

// maxSeen limits the keys that a walker remembers.
const maxSeen = 256

// A walker judges one JSON text in a single pass.
type walker struct {
	api  *API
	json *jsontext.Decoder
	// seen holds the fields so far by their keys as written, since a request repeats a few of them.
	seen map[string]field
	// searches says that the text asks for a web search.
	searches bool
}

// An object is what the walker keeps of a JSON object, whose fields may come in any order.
type object struct {
	typeName string
	address  string    // the name of a field that holds an address
	noted    []setting // its noted fields
	group    []setting // those of its notedGroup
}

// walk judges text, which must be one JSON object. Its error is a *Refusal.
func (w *walker) walk(text []byte) (object, error) {
	// The decoder reads a bytes.Buffer in place. The option lets an escape be half of a surrogate
	// pair, as when JavaScript has cut a string short; the bytes themselves are checked here.
	w.json = jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true))
	w.seen = map[string]field{}
	malformed := unreadable("the request is not one JSON object in UTF-8")
	if !utf8.Valid(text) || w.json.PeekKind() != '{' {
		return object{}, malformed
	}
	top, err := w.object(structure)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return top, refusal
	}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return top, unreadable("the request has a JSON key twice")
	}
	if err != nil {
		return top, malformed
	}
	if _, err := w.json.ReadToken(); !errors.Is(err, io.EOF) {
		return top, malformed
	}
	return top, nil
}

// enter reads the start of an object or an array.
func (w *walker) enter() error {
	if w.json.StackDepth() >= maxDepth {
		return unreadable(fmt.Sprintf("the request is nested more than %d deep", maxDepth))
	}
	_, err := w.json.ReadToken()
	return err
}

// object reads and judges an object, which is the value of a field with the role as.
func (w *walker) object(as role) (object, error) {
	var o object
	if err := w.enter(); err != nil {
		return o, err
	}
	for members := 0; w.json.PeekKind() != '}'; members++ {
		if members == maxMembers {
			return o, unreadable(fmt.Sprintf("an object of the request has more than %d keys", maxMembers))
		}
		f, err := w.key(as)
		if err != nil {
			return o, err
		}
		if as == toolList && w.api.toolsByKey {
			if err := w.judgeToolKey(f.name); err != nil {
				return o, err
			}
		}
		if err := w.value(f, &o); err != nil {
			return o, err
		}
	}
	if _, err := w.json.ReadToken(); err != nil {
		return o, err
	}
	return o, w.judgeObject(as, o)
}

// key reads the next key of an object, which is the value of a field with the role as.
func (w *walker) key(as role) (field, error) {
	raw, err := w.json.ReadValue()
	if err != nil || as == opaque {
		return field{role: opaque}, err
	}
	if as == labels {
		return labelField(word(raw)), nil
	}
	if f, ok := w.seen[string(raw)]; ok {
		return f, nil
	}
	if len(raw) > maxWord {
		return field{}, unreadable(fmt.Sprintf("a key of the request is longer than %d bytes", maxWord))
	}
	f := field{name: word(raw)}
	if f.role, err = w.api.fields.roleOf(f.name); err != nil {
		return f, err
	}
	if len(w.seen) < maxSeen {
		w.seen[string(raw)] = f
	}
	return f, nil
}

// value reads and judges the value of f, which is a field of parent.
func (w *walker) value(f field, parent *object) error {
	if f.role == forbiddenAtTop {
		f.role = structure
		if w.json.StackDepth() == 1 {
			f.role = forbidden
		}
	}
	kind := w.json.PeekKind()
	if kind != '{' && kind != '[' {
		raw, err := w.json.ReadValue()
		if err != nil {
			return err
		}
		return w.judgeScalar(f, raw, parent)
	}
	switch f.role {
	case objectType, modelName, noted, resultID:
		return unreadable("the field " + f.name + " holds an object or a list")
	default:
	}
	if kind == '[' {
		return w.array(f, parent)
	}
	if f.role == forbidden || f.role == address {
		return reachesOut("field", f.name)
	}
	child, err := w.object(f.role)
	if f.role == notedGroup {
		parent.group = child.noted
	}
	return err
}

// array reads an array, and judges each element as if it were the value of f.
func (w *walker) array(f field, parent *object) error {
	if err := w.enter(); err != nil {
		return err
	}
	if f.role == notedGroup {
		f.role = structure // settings in a list are not the search's own
	}
	for w.json.PeekKind() != ']' {
		if err := w.value(f, parent); err != nil {
			return err
		}
	}
	_, err := w.json.ReadToken()
	return err
}

// word returns the text of a JSON string, or a scalar of another kind as it is written.
// A long string is cut, and "…" ends it so that it equals no listed word.
func word(raw jsontext.Value) string {
	if raw.Kind() != '"' {
		return string(raw)
	}
	text, _ := jsontext.AppendUnquote(nil, raw[:min(len(raw), maxWord)]) // after an error, it has the text up to there
	if len(raw) > maxWord {
		return string(text) + "…"
	}
	return string(text)
}
