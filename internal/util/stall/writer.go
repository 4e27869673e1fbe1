package stall

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"
)

// lastChance is how long a write may still take once its context has ended.
const lastChance = time.Second

// Writer passes writes on to w, and waits for each for as long as ctx lasts.
// After that it abandons a write that is stuck, as one to a pager can be, and
// fails every later one. The abandoned write stays under way in the background,
// so w must be safe for concurrent use, as a file is.
func Writer(ctx context.Context, w io.Writer) io.Writer { return &writer{ctx: ctx, to: w} }

type writer struct {
	ctx context.Context
	to  io.Writer

	mu        sync.Mutex
	abandoned bool
}

func (w *writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.abandoned {
		return 0, context.Cause(w.ctx)
	}
	type result struct {
		n   int
		err error
	}
	written := make(chan result, 1)
	data := bytes.Clone(p) // the caller may reuse p once we return
	go func() {
		n, err := w.to.Write(data)
		written <- result{n, err}
	}()
	select {
	case r := <-written:
		return r.n, r.err
	case <-w.ctx.Done():
	}
	select {
	case r := <-written:
		return r.n, r.err
	case <-time.After(lastChance):
		w.abandoned = true
		return 0, context.Cause(w.ctx)
	}
}
