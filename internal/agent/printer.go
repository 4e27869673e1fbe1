package agent

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
)

// maxNoteRunes is the length at which a note about a step or a problem is cut.
const maxNoteRunes = 200

// A printer writes whole lines. After an error it writes nothing more, and keeps the error.
type printer struct {
	w           io.Writer
	err         error
	lastMessage string

	fragments  strings.Builder // a message that is arriving in pieces
	inFragment bool            // the current event has added to it

	mu      sync.Mutex // guards outcome
	outcome Outcome
}

// record lets change alter the outcome.
func (p *printer) record(change func(*Outcome)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.outcome)
}

// fragment adds to the message that endFragments will write.
func (p *printer) fragment(s string) {
	if p.fragments.Len()+len(s) > maxLineBytes {
		p.endFragments()
	}
	p.fragments.WriteString(s)
	p.inFragment = true
}

// endFragments writes the message that has arrived in pieces, if there is one.
func (p *printer) endFragments() {
	if whole := p.fragments.String(); whole != "" {
		p.fragments.Reset()
		p.message(whole)
	}
}

// message writes the model's words as they are.
func (p *printer) message(s string) {
	p.endFragments()
	if strings.TrimSpace(s) != "" {
		p.lastMessage = s
	}
	p.text(s)
}

// text writes s, and ends its last line.
func (p *printer) text(s string) {
	if s != "" && p.err == nil {
		_, p.err = io.WriteString(p.w, strings.TrimSuffix(s, "\n")+"\n")
	}
}

// step writes a note about something that the agent does.
func (p *printer) step(s string) { p.note("·", s) }

// problem writes a note about something that went wrong.
func (p *printer) problem(s string) { p.note("!", s) }

// note writes s as one short, indented line after sign, whatever characters s contains.
func (p *printer) note(sign, s string) {
	s = strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if short := fmt.Sprintf("%.*s", maxNoteRunes, s); len(short) < len(s) {
		s = short + "…"
	}
	if s != "" {
		p.endFragments()
		p.text("  " + sign + " " + s)
	}
}
