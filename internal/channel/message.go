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
	// Quoted is text from a lane or the web. No link or command in it may be clickable.
	Quoted Kind = iota
	// Literal is Laneward's own text for the person to copy, such as a command. It is not clickable either.
	Literal
	// Own is Laneward's prose.
	Own
)

// margin starts every quoted line. It marks such text even where styles are lost, as on a lock screen.
const margin = "│ "

// maxStyled is how many literal lines and quoted blocks one sent message may have, because
// chat services limit the styled ranges in a message.
const maxStyled = 100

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

// say adds a line of Laneward's prose.
func (m Message) say(format string, args ...any) Message {
	return append(m, Line{Own, plain.Line(fmt.Sprintf(format, args...))})
}

// literal adds a line for the person to copy.
func (m Message) literal(format string, args ...any) Message {
	return append(m, Line{Literal, plain.Line(fmt.Sprintf(format, args...))})
}

// quote adds about limit characters of untrusted text, and says so if there was more.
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
		m = append(m, Line{Quoted, shown.String()})
		if limit <= 0 {
			return m.say("(cut short)")
		}
	}
	return m
}

// visible returns r as text. It writes an escape for a character that is invisible, or that
// could break or reorder a line.
func visible(r rune) string {
	switch {
	case r == '\t':
		return "    "
	case unicode.IsGraphic(r):
		return string(r)
	}
	return plain.Line(string(r))
}

// Length counts the UTF-16 code units of s. However a chat service counts characters, it gets no more than that.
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

// split returns parts whose Length is at most limit. It cuts between lines where it can.
func (m Message) split(limit int) (parts []Message) {
	room := -1 // left in the last part; the first line always starts a new one
	styled := 0
	previous := Own
	for _, whole := range m {
		for _, l := range whole.cut(limit) {
			if l.Kind == Literal || l.Kind == Quoted && previous != Quoted {
				styled++
			}
			size := Length(l.String())
			if size > room || styled > maxStyled {
				parts = append(parts, nil)
				room = limit
				styled = 1
			}
			parts[len(parts)-1] = append(parts[len(parts)-1], l)
			room -= size + len("\n")
			previous = l.Kind
		}
	}
	return parts
}

// cut splits a line into pieces that each fit in limit, with room for the margin.
func (l Line) cut(limit int) (pieces []Line) {
	limit -= Length(margin)
	start, size := 0, 0
	for i, r := range l.Text {
		size += utf16.RuneLen(r)
		if size > limit {
			pieces = append(pieces, Line{l.Kind, l.Text[start:i]})
			start = i
			size = utf16.RuneLen(r)
		}
	}
	return append(pieces, Line{l.Kind, l.Text[start:]})
}
