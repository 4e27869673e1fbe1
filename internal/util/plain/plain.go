// Package plain makes text from a lane safe to show on a terminal.
//
// No escape sequence or control character other than newline and tab gets
// through, so the text cannot move the cursor, retitle the window or write the
// clipboard. It can still say anything.
package plain

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s for use inside one line of Laneward's own, with all that is
// not printable written as a Go escape, so that odd file names stay distinct.
func Line(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return s
	}
	quoted := strconv.QuoteToGraphic(s)
	return quoted[1 : len(quoted)-1]
}

// Text returns s without its control sequences.
func Text(s string) string {
	var b strings.Builder
	_, _ = NewWriter(&b).Write([]byte(s)) // a Builder does not fail
	return b.String()
}

// Count returns "1 file" or "3 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

type state int

const (
	inText    state = iota
	inEscape        // after ESC
	inControl       // after ESC [, up to a final byte
	inString        // after ESC ] and its kin, up to BEL or ESC \
)

// Writer strips control sequences from a stream, also those split across writes.
type Writer struct {
	w       io.Writer
	state   state
	partial []byte // the start of a character whose end has not come yet
	out     []byte
}

// NewWriter returns a Writer that passes the remaining text to w.
func NewWriter(w io.Writer) *Writer { return &Writer{w: w} }

func (w *Writer) Write(p []byte) (int, error) {
	rest := p
	if len(w.partial) > 0 {
		rest = append(w.partial, p...) //nolint:gocritic // partial is replaced below
	}
	w.out = w.out[:0]
	for utf8.FullRune(rest) {
		if w.state == inText {
			if n := printableASCII(rest); n > 0 {
				w.out, rest = append(w.out, rest[:n]...), rest[n:]
				continue
			}
		}
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if w.keep(r) {
			w.out = utf8.AppendRune(w.out, r)
		}
	}
	w.partial = append([]byte(nil), rest...)
	if _, err := w.w.Write(w.out); err != nil {
		return 0, err
	}
	return len(p), nil
}

// printableASCII counts the bytes at the start of p that need no decoding.
func printableASCII(p []byte) (n int) {
	for n < len(p) && ' ' <= p[n] && p[n] <= '~' {
		n++
	}
	return n
}

func (w *Writer) keep(r rune) bool {
	switch {
	case r == '\n': // ends any sequence, so an unfinished one hides a line at most
		w.state = inText
		return true
	case r == '\x1b':
		w.state = inEscape
	case w.state == inText:
		return r == '\t' || !unicode.IsControl(r) && (r < utf8.RuneSelf || !unicode.Is(unicode.Bidi_Control, r))
	case w.state == inEscape && r == '[':
		w.state = inControl
	case w.state == inEscape && strings.ContainsRune("]PX^_", r):
		w.state = inString
	case w.state == inEscape && r >= '0', w.state == inControl && r >= '@', w.state == inString && r == '\a':
		w.state = inText
	}
	return false
}
