package meter

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxValue = 1024 // of a key or a value, a scanner keeps this many bytes
	maxKey   = 64
	maxDepth = 8 // of the objects whose keys are in a path
)

// A visitor is told what a scanner finds. A path is like "/message/usage/input_tokens".
// Arrays add nothing to it. It is valid only during the call.
type visitor interface {
	value(path []byte, v value)
	// closed is called at the end of an object. An empty path is an outermost one.
	closed(path []byte)
}

// A value is a JSON string without its quotes, or a number or a boolean.
type value struct {
	start []byte // at most maxValue bytes, as they are written
	size  int64
}

func (v value) String() string {
	if bytes.IndexByte(v.start, '\\') < 0 {
		return string(v.start)
	}
	text, _ := jsontext.AppendUnquote(nil, `"`+string(v.start)+`"`) // after an error, it has the text up to there
	return string(text)
}

// A scanner finds the values in a series of JSON objects, which it is given in pieces. Unlike
// a decoder it needs no goroutine, and its memory is the same for a string of any length. It
// does not validate.
type scanner struct {
	visitor visitor

	depth int
	path  []byte
	bases [maxDepth]int // for each open object, the length of its own path

	// current is the latest string or literal. What follows it tells whether it is a key.
	current           value
	isString          bool
	inString, escaped bool
}

// reset drops an object that is not complete.
func (s *scanner) reset() {
	*s = scanner{visitor: s.visitor, path: s.path[:0], current: value{start: s.current.start[:0]}}
}

func (s *scanner) scan(p []byte) {
	for len(p) > 0 {
		if s.inString {
			p = s.scanString(p)
			continue
		}
		switch p[0] {
		case ' ', '\t', '\r', '\n', '[':
		case '"':
			s.inString, s.isString = true, true
		case ':':
			s.takeKey()
		case ',', ']':
			s.takeValue()
		case '{':
			s.open()
		case '}':
			s.takeValue()
			s.close()
		default:
			s.keep(p[:1])
		}
		p = p[1:]
	}
}

// scanString reads on in a string, and returns what comes after it.
func (s *scanner) scanString(p []byte) []byte {
	escaped := s.escaped
	for i, c := range p {
		if c == '"' && !escaped {
			s.keep(p[:i])
			s.inString, s.escaped = false, false
			return p[i+1:]
		}
		escaped = c == '\\' && !escaped
	}
	s.escaped = escaped
	s.keep(p)
	return nil
}

func (s *scanner) keep(p []byte) {
	room := maxValue - len(s.current.start)
	s.current.start = append(s.current.start, p[:min(len(p), room)]...)
	s.current.size += int64(len(p))
}

func (s *scanner) forget() {
	s.current = value{start: s.current.start[:0]}
	s.isString = false
}

func (s *scanner) takeKey() {
	if 0 < s.depth && s.depth <= maxDepth {
		key := s.current.start
		if bytes.IndexByte(key, '\\') >= 0 {
			key = []byte(s.current.String())
		}
		s.path = append(s.path[:s.bases[s.depth-1]], '/')
		if len(key) > maxKey || bytes.IndexByte(key, '/') >= 0 {
			key = nil // it must not pass for a path of other keys
		}
		s.path = append(s.path, key...)
	}
	s.forget()
}

func (s *scanner) takeValue() {
	isNull := !s.isString && string(s.current.start) == "null"
	if s.depth > 0 && s.current.size > 0 && !isNull {
		s.visitor.value(s.path, s.current)
	}
	s.forget()
}

func (s *scanner) open() {
	if s.depth < maxDepth {
		s.bases[s.depth] = len(s.path)
	}
	s.depth++
	s.forget()
}

func (s *scanner) close() {
	if s.depth == 0 {
		return
	}
	s.depth--
	if s.depth < maxDepth {
		s.path = s.path[:s.bases[s.depth]]
		s.visitor.closed(s.path)
	}
}

// under returns the rest of path if it begins with one of the prefixes.
func under(path []byte, prefixes ...string) (rest []byte, ok bool) {
	for _, prefix := range prefixes {
		if len(path) >= len(prefix) && string(path[:len(prefix)]) == prefix {
			return path[len(prefix):], true
		}
	}
	return nil, false
}
