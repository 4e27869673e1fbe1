package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
)

// maxLineBytes is far more than a model can say at once. Only a tool's output gets this long.
const maxLineBytes = 4 << 20

// PrintsJSON reports whether the agent's output is for a ProgressWriter. If not, it is plain text.
func (p *Preset) PrintsJSON() bool { return len(p.output) > 0 }

// ProgressWriter returns a writer that turns the agent's JSON lines into text on w, as they
// arrive. Close writes an unfinished last line and leaves w open.
//
// Only the model's own words can start a line of that text; everything else in an
// event is indented. So "APPROVAL REQUIRED:" in a file or in a command's output is not
// taken for the agent's question. That does not stop a model from being talked into
// repeating the marker, and lines that are not JSON pass through unchanged.
func (p *Preset) ProgressWriter(w io.Writer) *ProgressWriter {
	return &ProgressWriter{rules: p.output, out: printer{w: w}}
}

// StderrWriter returns a writer that passes the agent's stderr on to w, but for the lines that the preset hides.
func (p *Preset) StderrWriter(w io.Writer) *ProgressWriter {
	return &ProgressWriter{hide: p.hide, out: printer{w: w}}
}

// A ProgressWriter is an io.WriteCloser for one stream of a preset's agent.
type ProgressWriter struct {
	rules   []outputRule
	hide    []string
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
	p.out.endFragments()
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
		p.out.problem(fmt.Sprintf("left out a line of over %d MiB", maxLineBytes>>20))
	} else {
		p.printLine(p.line)
	}
	p.line = p.line[:0]
	p.tooLong = false
}

// printLine applies the rules to a JSON event, and prints any other line as it is, unless it is hidden.
func (p *ProgressWriter) printLine(line []byte) {
	if slices.ContainsFunc(p.hide, func(start string) bool { return bytes.HasPrefix(line, []byte(start)) }) {
		return
	}
	if len(p.rules) == 0 || !bytes.HasPrefix(line, []byte("{")) || !json.Valid(line) {
		p.out.text(string(line))
		return
	}
	var e event
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	_ = decoder.Decode(&e) // it is a valid object
	p.out.inFragment = false
	applyRules(p.rules, e, &p.out)
	if !p.out.inFragment {
		p.out.endFragments()
	}
}
