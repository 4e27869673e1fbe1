package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/laneward/laneward/internal/sandbox"
)

// A signalRelay cancels a context on the first INT, TERM or HUP. It forwards all later and
// other signals to the command in the sandbox.
type signalRelay struct {
	received  chan os.Signal
	forwarded chan os.Signal
	// forwardsAll says that no signal cancels the context.
	forwardsAll atomic.Bool
}

func relaySignals(ctx context.Context) (context.Context, *signalRelay) {
	ctx, cancel := context.WithCancelCause(ctx)
	r := &signalRelay{received: make(chan os.Signal, 8), forwarded: make(chan os.Signal, 8)}
	signal.Notify(r.received, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // under nohup it stays ignored
		signal.Notify(r.received, syscall.SIGHUP)
	}
	go func() {
		for sig := range r.received {
			terminates := sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP
			if terminates && !r.forwardsAll.Load() && ctx.Err() == nil {
				cancel(sandbox.Interrupt{Signal: sig.(syscall.Signal)})
				continue
			}
			select {
			case r.forwarded <- sig:
			default: // no command is listening
			}
		}
	}()
	return ctx, r
}

// forCommand returns the channel of forwarded signals. From then on QUIT, USR1 and USR2 are
// forwarded too, and neither they nor a closed pipe end this process.
func (r *signalRelay) forCommand() <-chan os.Signal {
	signal.Notify(r.received, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2)
	surviveClosedPipes()
	return r.forwarded
}

// forwardAll leaves every signal to the command from now on.
func (r *signalRelay) forwardAll() { r.forwardsAll.Store(true) }

// surviveClosedPipes makes a write to a closed pipe return an error. SIGPIPE would otherwise
// end this process before it has cleaned up.
func surviveClosedPipes() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
