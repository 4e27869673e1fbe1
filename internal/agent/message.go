package agent

import (
	"bytes"
	"strings"
)

const (
	// tailBytes is how much of a command's output a Tail keeps.
	tailBytes = 64 << 10
	// tailLines is how many lines of that make its last message.
	tailLines = 10
)

// A Tail is an io.Writer that keeps the end of a plain command's output.
type Tail struct {
	kept []byte
	cut  bool // the output began before kept does
}

func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*tailBytes {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-tailBytes:]...)
		t.cut = true
	}
	return len(p), nil
}

// Text returns the whole lines that were kept. A part of a line could be a part of a secret.
func (t *Tail) Text() string {
	if !t.cut {
		return string(t.kept)
	}
	_, wholeLines, _ := bytes.Cut(t.kept, []byte("\n"))
	return string(wholeLines)
}

// LastLines returns what stands for the last message in a plain command's output.
func LastLines(output string) string {
	lines := strings.Split(strings.TrimRight(output, " \t\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
