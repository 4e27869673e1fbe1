package lane

import (
	"bytes"
	"strings"

	"github.com/laneward/laneward/internal/util/textfile"
)

// markers are the words, in any letter case, with which an agent starts a line to ask the person something.
var markers = []string{"APPROVAL REQUIRED", "HOST VERIFICATION REQUIRED"}

// maxQuestion is how many bytes of a question, or of any line, are kept.
const maxQuestion = 4 << 10

// Markers is an io.Writer that looks for a request for approval in one stream of
// an agent's output. Write the stream to it, then call Question.
type Markers struct {
	// Brief is what the agent was told. A line that only repeats one of its lines is not a request.
	Brief string

	line     []byte // the line that is being written
	question string // the last line that started with a marker
	more     []byte // the lines after it that belong to the question, such as its options
	open     bool   // the next line may belong to it too
}

func (m *Markers) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		room := maxQuestion - len(m.line)
		m.line = append(m.line, part[:min(len(part), room)]...)
		if part[len(part)-1] == '\n' {
			m.endLine()
		}
	}
	return len(p), nil
}

// Question returns the last line that started with a marker and the rest of that message,
// or "". Call it once the stream has ended.
func (m *Markers) Question() string {
	m.endLine()
	return strings.TrimSpace(m.question + string(m.more))
}

func (m *Markers) endLine() {
	line := bytes.TrimSpace(m.line)
	switch {
	case startsWithMarker(line) && !m.inBrief(string(line)):
		m.question, m.more, m.open = string(line), nil, true
	case !m.open:
	case isProgressNote(m.line):
		m.open = false
	case len(m.question)+len(m.more)+len(line) > maxQuestion: // a program's output has gone on
		m.more, m.open = nil, false
	default:
		m.more = append(m.more, '\n')
		m.more = append(m.more, bytes.TrimRight(m.line, " \t\r\n")...)
	}
	m.line = m.line[:0]
}

// isProgressNote reports whether line is one of the notes that stand between a preset's messages.
func isProgressNote(line []byte) bool {
	return bytes.HasPrefix(line, []byte("  · ")) || bytes.HasPrefix(line, []byte("  ! "))
}

func startsWithMarker(line []byte) bool {
	for _, marker := range markers {
		if len(line) >= len(marker) && bytes.EqualFold(line[:len(marker)], []byte(marker)) {
			return true
		}
	}
	return false
}

func (m *Markers) inBrief(line string) bool {
	for briefLine := range strings.Lines(textfile.TrimBOM(m.Brief)) {
		if strings.TrimSpace(briefLine) == line {
			return true
		}
	}
	return false
}
