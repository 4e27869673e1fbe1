package lane

import (
	"bytes"
	"strings"

	"github.com/laneward/laneward/internal/util/textfile"
)

var markers = []string{"APPROVAL REQUIRED", "HOST VERIFICATION REQUIRED"}

const maxQuestion = 4 << 10

// Markers watches one stream of an agent's output for a request for approval.
type Markers struct {
	// Brief is what the agent was told; a line that echoes it asks nothing.
	Brief    string
	line     []byte
	question string
}

func (m *Markers) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		m.line = append(m.line, part[:min(len(part), maxQuestion-len(m.line))]...)
		if part[len(part)-1] == '\n' {
			m.endLine()
		}
	}
	return len(p), nil
}

// Question ends the stream and returns its last marker line, or "".
func (m *Markers) Question() string {
	m.endLine()
	return m.question
}

func (m *Markers) endLine() {
	line := bytes.TrimSpace(m.line)
	m.line = m.line[:0]
	for _, marker := range markers {
		if len(line) >= len(marker) && bytes.EqualFold(line[:len(marker)], []byte(marker)) && !m.echoes(string(line)) {
			m.question = string(line)
		}
	}
}

func (m *Markers) echoes(line string) bool {
	for told := range strings.Lines(textfile.TrimBOM(m.Brief)) {
		if strings.TrimSpace(told) == line {
			return true
		}
	}
	return false
}
