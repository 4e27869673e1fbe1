package pod

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"sync"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
)

// maxMessages bounds the steps and warnings that are kept for home.
const maxMessages = 10_000

// A run is the one lane of a pod, from its start until the pod ends.
type run struct {
	id     string
	runner *runner.Runner
	// dir is the lane's directory.
	dir      string
	logs     logs.Paths
	worktree *worktree.Worktree
	// firstAttempt is the lane's Begun when it arrived.
	firstAttempt int
	interrupt    context.CancelCauseFunc

	// end may be read once ended is closed.
	ended chan struct{}
	end   wire.End

	snapshot snapshot

	mu       sync.Mutex
	messages []wire.Message
}

func (r *run) homeDir() string { return filepath.Join(r.dir, "home") }

// toItsEnd runs the lane as the conductor would, and notes how that has ended.
func (r *run) toItsEnd(ctx context.Context) {
	defer close(r.ended)
	_, err := r.runner.RunQueued(ctx, r.id, false)
	switch {
	case ctx.Err() != nil:
		r.end.Interrupted = true
	case err != nil:
		r.end.Trouble, r.end.NeedsPerson = fault.Line(err, ": "), errors.Is(err, container.ErrNeedsPerson)
	}
	if r.end.Ignored, err = r.worktree.TreeOfIgnored(context.WithoutCancel(ctx)); err != nil {
		r.runner.Progress.For(r.id).Warn("its ignored files cannot come home: %v", err)
	}
}

func (r *run) hasEnded() bool {
	select {
	case <-r.ended:
		return true
	default:
		return false
	}
}

// obey passes the person's orders on to the lane. Calls must not overlap.
func (r *run) obey(ctx context.Context, orders wire.Orders) error {
	if orders.Stop {
		r.interrupt(store.ErrStopped)
	}
	if orders.Policy != nil {
		if err := r.runner.Allowlists.Take(context.WithoutCancel(ctx), *orders.Policy); err != nil {
			return err
		}
	}
	return r.runner.Store.CopyRevisions(ctx, r.id, orders.Revisions)
}

// close ends the lane, if that is still running, and closes its state.
func (r *run) close() {
	r.interrupt(store.ErrStopped)
	<-r.ended
	r.runner.Close()
}

// reporter keeps the supervisor's messages for home. Nothing goes to the pod's own log, which others may read.
func (r *run) reporter() progress.Reporter {
	keep := func(message wire.Message) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if len(r.messages) < maxMessages {
			r.messages = append(r.messages, message)
		}
	}
	return progress.Reporter{
		Step:   func(_, text string) { keep(wire.Message{Text: text}) },
		Warn:   func(_, text string) { keep(wire.Message{Text: text, IsWarning: true}) },
		Output: io.Discard,
	}
}

func (r *run) messagesAfter(seen int) []wire.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.messages[min(seen, len(r.messages)):]
}
