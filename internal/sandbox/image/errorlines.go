package image

import (
	"regexp"
	"strings"

	"github.com/laneward/laneward/internal/util/plain"
)

// maxKeptOutput bounds the end of a package manager's output that is searched for errors.
const maxKeptOutput = 16 << 10

// errorLine matches the lines in which apt, dnf and apk say what went wrong.
var errorLine = regexp.MustCompile(`(?m)^(?:E: |Error: |ERROR: |error: |No match for argument).*$|^.*\(no such package\)`)

// errorLines takes a package manager's output, and finds the errors near its end.
type errorLines struct{ end []byte }

func (e *errorLines) Write(p []byte) (int, error) {
	e.end = append(e.end, p...)
	e.end = e.end[max(0, len(e.end)-maxKeptOutput):]
	return len(p), nil
}

// String returns the first few errors as one line, or "".
func (e *errorLines) String() string {
	var lines []string
	for _, line := range errorLine.FindAll(e.end, 3) {
		lines = append(lines, plain.Line(strings.Trim(string(line[:min(len(line), 200)]), " :\r")))
	}
	return strings.Join(lines, "; ")
}
