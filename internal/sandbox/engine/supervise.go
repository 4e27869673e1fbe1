package engine

import (
	"context"
	"os/exec"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/util/stall"
)

// killDelay is how long a command has to end before it gets a stronger signal.
const killDelay = 5 * time.Second

// Supervise runs a command from Command to its end, as cmd.Run does. It ends
// the command, and returns the reason, if ctx ends or the command is stuck.
func (e *Engine) Supervise(ctx context.Context, cmd *exec.Cmd) error {
	cmd.Cancel = nil // terminate does that
	if err := cmd.Start(); err != nil {
		return err
	}
	var err error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = cmd.Wait()
	}()
	check := func(context.Context) obstacle { return checkCommand(cmd) }
	return e.watched(ctx, check, func(ctx context.Context) error {
		select {
		case <-ended:
			return err
		case <-ctx.Done():
			terminate(cmd, ended)
			return ctx.Err()
		}
	})
}

// terminate ends cmd and what it has started, and returns once ended is closed.
func terminate(cmd *exec.Cmd, ended <-chan struct{}) {
	endsSoon := func() bool {
		signalGroup(cmd, syscall.SIGCONT) // a suspended process acts on nothing
		select {
		case <-ended:
			return true
		case <-time.After(killDelay):
			return false
		}
	}
	// A build that gets a signal leaves its step running and its container
	// behind. One whose step is killed clears up, as after any failed step.
	steps := stall.Process(cmd.Process.Pid).Detached()
	for _, step := range steps {
		_ = syscall.Kill(int(step), syscall.SIGKILL) // it may have ended meanwhile
	}
	if len(steps) > 0 && endsSoon() {
		return
	}
	signalGroup(cmd, syscall.SIGTERM)
	if endsSoon() {
		return
	}
	signalGroup(cmd, syscall.SIGKILL)
	<-ended
}

// checkCommand finds what blocks a command. It looks at the command's whole
// session, since rootless Podman does its work in a child process.
func checkCommand(cmd *exec.Cmd) obstacle {
	return suspension(stall.Process(cmd.Process.Pid).Session()...)
}

func signalGroup(cmd *exec.Cmd, signal syscall.Signal) {
	_ = syscall.Kill(-cmd.Process.Pid, signal) // it may have ended meanwhile
}
