package logs

import (
	"io"
	"strings"
	"sync"

	"github.com/laneward/laneward/internal/util/plain"
)

// Capped passes on a limited number of bytes. Its writes never fail, because
// that would end the command that is writing; Err tells of a failure afterwards.
type Capped struct {
	mu   sync.Mutex
	w    io.Writer
	left int
	err  error
}

// NewCapped returns a writer that passes the first limit bytes on to w.
func NewCapped(w io.Writer, limit int) *Capped { return &Capped{w: w, left: limit} }

func (c *Capped) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil || c.left <= 0 {
		return len(p), nil
	}
	_, c.err = c.w.Write(p[:min(len(p), c.left)])
	c.left -= len(p)
	if c.left <= 0 && c.err == nil {
		_, c.err = io.WriteString(c.w, "\n--- the rest of this output is past the limit, and was not kept\n")
	}
	return len(p), nil
}

// Err returns the first error of the writer beneath.
func (c *Capped) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// What a Tail keeps.
const (
	tailBytes = 4 << 10
	tailLines = 15
)

// Tail is a writer that keeps the end of a command's output.
type Tail struct{ data []byte }

func (t *Tail) Write(p []byte) (int, error) {
	t.data = append(t.data, p[max(0, len(p)-tailBytes):]...)
	t.data = t.data[max(0, len(t.data)-tailBytes):]
	return len(p), nil
}

// String returns the last lines, without control sequences.
func (t *Tail) String() string {
	lines := strings.Split(strings.TrimSpace(plain.Text(string(t.data))), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
