package stall

import (
	"bytes"
	"context"
	"io"
	"sync"
	"time"
)

// gracePeriod is how long a write may still take after its context has ended.
const gracePeriod = time.Second

// Writer wraps w so that a blocked write, such as one to a pager, cannot outlast ctx
// by more than a second. It abandons that write, and fails every later one. The
// abandoned write continues in the background, so w must be safe for concurrent use,
// as a file is.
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
	case <-time.After(gracePeriod):
		w.abandoned = true
		return 0, context.Cause(w.ctx)
	}
}
