package model

import (
	"context"
	"io"
	"net/http"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// maxBody limits a request or a WebSocket message, both as it is sent and decompressed.
	maxBody = 128 << 20
	// maxHeld limits the bodies that one gate holds at a time. It is what the largest
	// compressed request needs.
	maxHeld = 2 * maxBody
)

// A lease is a part of maxHeld. Its holder takes all that it may need at once and
// never asks for more, so holders cannot wait for each other.
type lease struct {
	memory *semaphore.Weighted
	size   int64
}

func (g *Guard) lease(ctx context.Context, size int64) (*lease, error) {
	if err := g.memory.Acquire(ctx, size); err != nil {
		return nil, err
	}
	return &lease{g.memory, size}, nil
}

// shrink gives back all but size bytes.
func (l *lease) shrink(size int64) {
	l.memory.Release(l.size - size)
	l.size = size
}

// hold reads the body of r as it is sent. Its lease has spare bytes more, for the caller to give back.
func (g *Guard) hold(r *http.Request, spare int64) (*heldBody, error) {
	need := r.ContentLength
	if need > maxBody {
		return nil, tooLarge()
	}
	if need < 0 {
		need = maxBody
	}
	held, err := g.lease(r.Context(), need+spare)
	if err != nil {
		return nil, err
	}
	sent, err := readSent(r)
	if err != nil {
		held.shrink(0)
		return nil, err
	}
	held.shrink(int64(len(sent)) + spare)
	return &heldBody{unread: sent, lease: held}, nil
}

// readSent returns the body of r as it is sent.
func readSent(r *http.Request) ([]byte, error) {
	if r.ContentLength < 0 {
		return readToLimit(r.Body)
	}
	sent := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, sent)
	return sent, err
}

func readToLimit(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBody+1))
	if len(data) > maxBody {
		return nil, tooLarge()
	}
	return data, err
}

// A heldBody is a body on its way to the API. It ends its lease with its last
// byte, because the reply may stream for minutes after that.
type heldBody struct {
	mu     sync.Mutex // a transport may still be reading when the handler returns
	unread []byte
	lease  *lease
}

func (b *heldBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	if len(b.unread) > 0 {
		return n, nil
	}
	b.unread = nil
	b.lease.shrink(0)
	return n, io.EOF
}

func (b *heldBody) Close() error {
	b.release()
	return nil
}

func (b *heldBody) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unread = nil
	b.lease.shrink(0)
}
