package sandbox

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/stall"
)

// WaitScript is the beginning of the shell script that a service's container
// runs as its first process. It waits until the host has verified the container.
// The image needs /bin/sh and sleep.
//
// The go-ahead is a signal and not a file. A signal reaches one process once, so
// a lane that controls the service cannot leave one behind for the next start.
const WaitScript = `# Wait until Laneward has verified this container and sends SIGUSR1.
verified=
sleep 2147483647 &
trap 'verified=yes; kill -KILL $!' USR1
trap 'exit 1' INT TERM
printf ` + waitingName + ` >/proc/self/comm # tells Laneward that the traps are set
wait # until a signal comes
wait # collects sleep, which the service would take for a child of its own
trap - USR1
[ "$verified" ] || exit 1

`

const (
	// waitingName is the process name of a shell in WaitScript. The kernel keeps 15 bytes.
	waitingName   = "laneward-wait"
	goAheadSignal = unix.SIGUSR1

	waitScriptTimeout = 30 * time.Second
)

func inWaitScript(pid int) bool { return stall.Process(pid).Name() == waitingName }

// awaitWaitScript waits until a shell that has just started is ready for the go-ahead.
func awaitWaitScript(ctx context.Context, shell *process) error {
	tooLong := fmt.Errorf("the container's shell did not begin its script within %s", waitScriptTimeout)
	ctx, cancel := stall.WithTimeoutCause(ctx, waitScriptTimeout, tooLong)
	defer cancel()
	for !inWaitScript(shell.pid) {
		if shell.ended() {
			return ErrNotRunning
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// Waiting reports whether the named container is seen to wait in WaitScript, as
// one does that systemd has restarted. AdoptContainer lets it go on. An error of
// Podman's counts as no, because it gives one for a container that is being removed.
func Waiting(ctx context.Context, e *engine.Engine, name string) bool {
	client, err := e.Connect(ctx)
	if err != nil {
		return false
	}
	defer client.Close()
	found, err := client.Inspect(ctx, name)
	return err == nil && inWaitScript(found.State.Pid)
}
