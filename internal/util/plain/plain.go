// Package plain makes text from a lane safe to show on a terminal. Call Line for a
// value inside a message, Text or NewWriter for a program's output, and JSON for encoded JSON.
//
// No escape sequence gets through, and no control character but newline and tab, so
// the text cannot move the cursor, retitle the window or write to the clipboard. Its
// words may still mislead.
package plain

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line returns s for use inside a one-line message. It writes unprintable characters
// as Go escapes instead of dropping them, so that odd file names stay distinct.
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

// JSON returns encoded JSON with the characters escaped that JSON allows and a terminal
// obeys. It means the same, and keeps its lines.
func JSON(encoded string) string {
	var b strings.Builder
	for _, r := range encoded {
		if r == '\n' || unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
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
	inString        // after ESC ], P, X, ^ or _, up to BEL or ESC \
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
				w.out = append(w.out, rest[:n]...)
				rest = rest[n:]
				continue
			}
		}
		r, size := utf8.DecodeRune(rest)
		rest = rest[size:]
		if w.advance(r) {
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

// advance feeds r to the state machine, and reports whether r belongs in the output.
func (w *Writer) advance(r rune) bool {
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
