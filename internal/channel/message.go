package channel

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/laneward/laneward/internal/util/plain"
)

// Kind says whose words a line holds, and so how a Transport shows it.
type Kind int

const (
	// Quoted is text from a lane or the web. No link or command in it may be live.
	Quoted Kind = iota
	// Literal is Laneward's, to be copied as it stands, and is not live either.
	Literal
	// Own is Laneward's prose.
	Own
)

// margin leads every quoted line, also where styles are lost, as on a lock screen.
const margin = "│ "

// maxMarked bounds the stretches of a part that are not prose; services cap their styles.
const maxMarked = 100

// Line is one line of a message, with no control character in it.
type Line struct {
	Kind Kind
	Text string
}

func (l Line) String() string {
	if l.Kind == Quoted {
		return margin + l.Text
	}
	return l.Text
}

// Message is plain text. Nothing in it is markup.
type Message []Line

func (m Message) say(format string, args ...any) Message {
	return append(m, Line{Own, plain.Line(fmt.Sprintf(format, args...))})
}

func (m Message) literal(format string, args ...any) Message {
	return append(m, Line{Literal, plain.Line(fmt.Sprintf(format, args...))})
}

// quote adds about limit characters of hostile text, and says so if there was more.
func (m Message) quote(text string, limit int) Message {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		var shown strings.Builder
		limit -= Length(margin + "\n")
		for _, r := range strings.TrimRight(line, "\r\n") {
			if limit <= 0 {
				break
			}
			s := visible(r)
			shown.WriteString(s)
			limit -= Length(s)
		}
		if m = append(m, Line{Quoted, shown.String()}); limit <= 0 {
			return m.say("(cut short)")
		}
	}
	return m
}

// visible spells out a character that could break a line, reorder one, or hide in it.
func visible(r rune) string {
	switch {
	case r == '\t':
		return "    "
	case unicode.IsGraphic(r):
		return string(r)
	}
	return plain.Line(string(r))
}

// Length counts UTF-16 code units, which is never less than any other count of characters.
func Length(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

func (m Message) String() string {
	lines := make([]string, len(m))
	for i, l := range m {
		lines[i] = l.String()
	}
	return strings.Join(lines, "\n")
}

// split returns parts of at most limit in Length, cut between lines where it can.
func (m Message) split(limit int) (parts []Message) {
	room, marked, previous := -1, 0, Own
	for _, whole := range m {
		for _, l := range whole.cut(limit) {
			if l.Kind == Literal || l.Kind == Quoted && previous != Quoted {
				marked++
			}
			size := Length(l.String())
			if size > room || marked > maxMarked {
				parts, room, marked = append(parts, nil), limit, 1
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], l)
			room, previous = room-size-1, l.Kind
		}
	}
	return parts
}

func (l Line) cut(limit int) (pieces []Line) {
	limit -= Length(margin)
	start, size := 0, 0
	for i, r := range l.Text {
		if size += utf16.RuneLen(r); size > limit {
			pieces = append(pieces, Line{l.Kind, l.Text[start:i]})
			start, size = i, utf16.RuneLen(r)
		}
	}
	return append(pieces, Line{l.Kind, l.Text[start:]})
}
