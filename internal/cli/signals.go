package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/laneward/laneward/internal/sandbox"
)

// A relay turns the first INT, TERM or HUP into the end of a context, and
// offers other signals to the command in the sandbox.
type relay struct {
	received chan os.Signal
	offered  chan os.Signal
	direct   atomic.Bool
}

func relaySignals(ctx context.Context) (context.Context, *relay) {
	ctx, cancel := context.WithCancelCause(ctx)
	r := &relay{received: make(chan os.Signal, 8), offered: make(chan os.Signal, 8)}
	signal.Notify(r.received, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(r.received, syscall.SIGHUP)
	}
	go func() {
		for sig := range r.received {
			ends := sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP
			if ends && !r.direct.Load() && ctx.Err() == nil {
				cancel(sandbox.Interrupt{Signal: sig.(syscall.Signal)})
				continue
			}
			select {
			case r.offered <- sig:
			default:
			}
		}
	}()
	return ctx, r
}

// forCommand starts catching the signals that mean something only to a command.
func (r *relay) forCommand() <-chan os.Signal {
	signal.Notify(r.received, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2)
	outliveClosedPipes()
	return r.offered
}

// outliveClosedPipes makes a closed pipe an error in writing, so that we live to finish and clean up.
func outliveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// handOver leaves every signal to the command from now on.
func (r *relay) handOver() { r.direct.Store(true) }
