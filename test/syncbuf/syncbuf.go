// Package syncbuf has the buffer in which tests keep what a running process prints.
package syncbuf

import (
	"bytes"
	"sync"
)

// Buffer may be read while a process writes it.
type Buffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// ResetIf empties the buffer if isExpected is true of all that it holds.
func (b *Buffer) ResetIf(isExpected func(text string) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if isExpected(b.buf.String()) {
		b.buf.Reset()
	}
}
