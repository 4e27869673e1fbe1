package image

import (
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/plain"
)

// maxKeptOutput bounds the end of a package manager's output that is searched for errors.
const maxKeptOutput = 16 << 10

// maxShownLines is how much of a failed package manager's output the person sees.
const maxShownLines = 20

// errorLine matches the lines in which apt, dnf and apk say what went wrong.
var errorLine = lazyregexp.New(`(?m)^(?:E: |Error: |ERROR: |error: |No match for argument).*$|^.*\(no such package\)`)

// outputEnd keeps the end of a package manager's output.
type outputEnd struct{ end []byte }

func (e *outputEnd) Write(p []byte) (int, error) {
	e.end = append(e.end, p...)
	e.end = e.end[max(0, len(e.end)-maxKeptOutput):]
	return len(p), nil
}

// lastLines returns the last maxShownLines lines, each with its line end.
func (e *outputEnd) lastLines() string {
	text := strings.TrimSpace(string(e.end))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	return strings.Join(lines[max(0, len(lines)-maxShownLines):], "\n") + "\n"
}

// errors returns the first few errors as one line, or "".
func (e *outputEnd) errors() string {
	var lines []string
	for _, line := range errorLine.FindAll(e.end, 3) {
		lines = append(lines, plain.Line(strings.Trim(string(line[:min(len(line), 200)]), " :\r")))
	}
	return strings.Join(lines, "; ")
}
