package store

import (
	"bytes"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A matcher tests lanes against the words of a filter, in any letter case. SQLite
// cannot do that, because it knows the case of ASCII letters alone.
type matcher struct {
	words [][]byte
	// text is used again for each lane. With thousands of briefs, copies would take most of the time.
	text []byte
}

func newMatcher(filter string) *matcher {
	return &matcher{words: bytes.Fields(bytes.ToLower([]byte(filter)))}
}

// matches reports whether each word is in a lane's id, its brief or the name of its checkout.
func (m *matcher) matches(id, checkout, record string) bool {
	m.text = append(m.text[:0], id+" "+filepath.Base(checkout)+" "...)
	m.text = appendBrief(m.text, record)
	text := lowerInPlace(m.text)
	for _, word := range m.words {
		if !bytes.Contains(text, word) {
			return false
		}
	}
	return true
}

// lowerInPlace is bytes.ToLower, but may change text. It makes no copy if that is all ASCII.
func lowerInPlace(text []byte) []byte {
	for i, char := range text {
		if char >= utf8.RuneSelf {
			return bytes.ToLower(text)
		}
		if 'A' <= char && char <= 'Z' {
			text[i] += 'a' - 'A'
		}
	}
	return text
}

// appendBrief appends the brief in a lane's record to text. SQLite and encoding/json would parse the
// whole record for it, which takes several times as long. It relies on the order in which
// encoding/json writes fields: Spec is the first object in a lane.Lane, and Brief comes first in that.
func appendBrief(text []byte, record string) []byte {
	_, spec, _ := strings.Cut(record, `"spec":{`)
	rest, hasBrief := strings.CutPrefix(spec, `"brief":"`)
	if !hasBrief {
		return text
	}
	for {
		literal, _, _ := strings.Cut(rest, `\`)
		literal, _, isLast := strings.Cut(literal, `"`)
		text = append(text, literal...)
		if isLast {
			return text
		}
		// Every escape that encoding/json writes means the same in Go.
		char, _, afterEscape, err := strconv.UnquoteChar(rest[len(literal):], '"')
		if err != nil {
			return text
		}
		text = utf8.AppendRune(text, char)
		rest = afterEscape
	}
}
