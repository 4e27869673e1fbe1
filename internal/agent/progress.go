package agent

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
)

const (
	// maxLineBytes is far more than a model can say at once. Only a tool's output gets this long.
	maxLineBytes = 4 << 20
	// maxNoteRunes is the length at which a note about a step or a problem is cut.
	maxNoteRunes = 200
)

// ProgressWriter returns a writer that turns the agent's JSON lines into text on w, as they
// arrive. Close writes an unfinished last line and leaves w open.
//
// Only the model's own words can start a line of that text; everything else in an
// event is indented. So "APPROVAL REQUIRED:" in a file or in a command's output is not
// taken for the agent's question. That does not stop a model from being talked into
// repeating the marker, and lines that are not JSON pass through unchanged.
func (p *Preset) ProgressWriter(w io.Writer) *ProgressWriter {
	return &ProgressWriter{render: p.render, out: printer{w: w}}
}

// A ProgressWriter is an io.WriteCloser for the stdout of a preset's agent.
type ProgressWriter struct {
	render  func(line []byte, out *printer) error
	out     printer
	line    []byte // the current line so far
	tooLong bool   // the current line is over maxLineBytes, and is dropped
}

func (p *ProgressWriter) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		if len(p.line)+len(part) > maxLineBytes {
			p.tooLong = true
		}
		if !p.tooLong {
			p.line = append(p.line, part...)
		}
		if part[len(part)-1] == '\n' {
			p.endLine()
		}
	}
	return len(data), p.out.err
}

// Close writes an unfinished last line.
func (p *ProgressWriter) Close() error {
	p.endLine()
	return p.out.err
}

// LastMessage returns the last thing that the model itself said, or "".
func (p *ProgressWriter) LastMessage() string { return p.out.lastMessage }

// Outcome returns what the output has said so far. It may be called while another goroutine writes.
func (p *ProgressWriter) Outcome() Outcome {
	p.out.mu.Lock()
	defer p.out.mu.Unlock()
	return p.out.outcome
}

func (p *ProgressWriter) endLine() {
	if p.tooLong {
		p.out.problem("left out a line of over %d MiB", maxLineBytes>>20)
	} else {
		p.printLine(p.line)
	}
	p.line = p.line[:0]
	p.tooLong = false
}

// printLine renders a JSON event, and prints any other line as it is.
func (p *ProgressWriter) printLine(line []byte) {
	if !bytes.HasPrefix(line, []byte("{")) {
		p.out.text(string(line))
		return
	}
	if err := p.render(line, &p.out); err != nil {
		p.out.text(string(line))
	}
}

// A printer writes whole lines. After an error it writes nothing more, and keeps the error.
type printer struct {
	w           io.Writer
	err         error
	lastMessage string

	mu      sync.Mutex // guards outcome
	outcome Outcome
}

// message writes the model's words as they are.
func (p *printer) message(s string) {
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
func (p *printer) step(format string, args ...any) { p.note("·", fmt.Sprintf(format, args...)) }

// problem writes a note about something that went wrong.
func (p *printer) problem(format string, args ...any) { p.note("!", fmt.Sprintf(format, args...)) }

// note writes s as one short, indented line after sign, whatever characters s contains.
func (p *printer) note(sign, s string) {
	s = strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	if short := fmt.Sprintf("%.*s", maxNoteRunes, s); len(short) < len(s) {
		s = short + "…"
	}
	p.text("  " + sign + " " + s)
}
