package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
)

// gracePeriod is how long a command has between being asked to end and being killed.
const gracePeriod = 5 * time.Second

// ErrEndedEarly says that the container ended under a command. A command can
// cause that, for example by using up the container's memory.
var ErrEndedEarly = errors.New("the sandbox ended before the command did")

// ErrTimeout says that a command was stopped at its Timeout.
var ErrTimeout = errors.New("timed out")

// Command is a program to run in the worktree.
type Command struct {
	Argv, Env []string
	// Dir, if set, is the working directory in place of the worktree.
	Dir string
	// Stdin may be nil. If Stderr is nil, both streams go to Stdout, in order.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal, if set, makes stdout a terminal, and stdin and stderr if it says so.
	Terminal *Terminal
	// Signals are passed to the command.
	Signals <-chan os.Signal
	// KillAtOnce stops the command with SIGKILL, without asking it to end first.
	KillAtOnce bool
	// Timeout, if set, is how long the command may run. Time does not count while
	// this process is suspended, or while the command waits for a Stdout or
	// Stderr that is slow to take its output.
	Timeout time.Duration
}

// Interrupt is the cause of a context that a signal cancelled.
type Interrupt struct{ Signal syscall.Signal }

func (i Interrupt) Error() string { return "interrupted" }

// Run runs c and returns its exit code, which is 128+N after signal N.
// Whatever c leaves running ends with it.
//
// When ctx ends, c gets the signal of an Interrupt or else SIGTERM, is killed
// after a grace period, and Run returns the context's cause.
//
// However c ends, Run returns only after the last write to Stdout and Stderr.
// Wrap a writer that can block for good in stall.Writer.
func (s *Sandbox) Run(ctx context.Context, c Command) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	start, replyTypes := c.request(s.spec.Limits.Pids)
	files, err := s.guest.ask(control.Request{Start: start}, replyTypes...)
	if errors.Is(err, control.ErrTooLarge) {
		return 0, fault.Input("the command and its environment are too long: %w", err).Hint("put long text in the brief or in a file")
	}
	if err != nil {
		return 0, err
	}
	defer control.CloseAll(files)

	status, streams := files[0], files[1:]
	if c.Terminal != nil {
		detach, err := c.Terminal.attach(streams[0])
		if err != nil {
			return 0, err
		}
		defer detach()
	}
	outputs := c.connect(start.Streams, streams)
	var copying sync.WaitGroup
	for _, o := range outputs {
		copying.Go(o.copy)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopClock := stall.Watch(ctx, func(ctx context.Context) {
		if c.Timeout > 0 && exceedsLimit(ctx, c.Timeout, status, outputs) {
			cancel(ErrTimeout)
		}
	})
	code, err := s.awaitExit(ctx, status, c)
	stopClock()
	s.recordOOMKills()
	for _, o := range outputs {
		o.finish()
	}
	copying.Wait()
	return code, err
}

// request returns the request that starts c, and the types of the files that the guest must answer with.
func (c *Command) request(maxPids int) (*control.Start, []fs.FileMode) {
	start := &control.Start{Argv: control.Pack(c.Argv), Env: control.Pack(c.Env), Dir: c.Dir, Pids: maxPids}
	if c.Stderr == nil {
		start.Streams[2] = control.Stdout
	}
	types := []fs.FileMode{fs.ModeNamedPipe} // for the exit code
	if c.Terminal != nil {
		c.Terminal.describe(start)
		types = append(types, fs.ModeDevice|fs.ModeCharDevice)
	}
	for _, kind := range start.Streams {
		if kind == control.Pipe {
			types = append(types, fs.ModeNamedPipe)
		}
	}
	return start, types
}

// exceedsLimit waits until a command has used up limit or ctx has ended, and
// reports whether the command has used it up and is still running.
func exceedsLimit(ctx context.Context, limit time.Duration, status *os.File, outputs []*output) bool {
	blocked := func() bool { return slices.ContainsFunc(outputs, (*output).blocksCommand) }
	if !stall.Sleep(ctx, limit, blocked) {
		return false
	}
	// The command may have ended already, with its exit code not yet read.
	ended := false
	withDescriptor(status, func(fd int) { ended = ready(fd, unix.POLLIN) })
	return !ended
}

// Idle reports whether the last command is known to have ended, so that another can run.
func (s *Sandbox) Idle() bool { return !s.busy }

// connect starts to feed c's input to the guest's files, and returns its outputs.
func (c *Command) connect(kinds [3]control.Stream, files []*os.File) (outputs []*output) {
	pipes := files
	if slices.Contains(kinds[:], control.Terminal) {
		outputs = append(outputs, &output{from: files[0], terminal: true, to: c.Stdout})
		pipes = files[1:]
	}
	for i, kind := range kinds {
		switch {
		case kind == control.Terminal && i == 0:
			go io.Copy(files[0], c.Stdin) //nolint:errcheck // ends with the terminal
		case kind == control.Pipe && i == 0:
			go feed(pipes[0], c.Stdin)
		case kind == control.Pipe:
			outputs = append(outputs, &output{from: pipes[0], to: []io.Writer{1: c.Stdout, 2: c.Stderr}[i]})
		}
		if kind == control.Pipe {
			pipes = pipes[1:]
		}
	}
	return outputs
}

func feed(pipe *os.File, stdin io.Reader) {
	defer pipe.Close()
	if stdin != nil {
		_, _ = io.Copy(pipe, stdin) // a command need not read all of its input
	}
}

// awaitExit forwards signals to the command until the guest writes its exit code to status.
func (s *Sandbox) awaitExit(ctx context.Context, status *os.File, c Command) (int, error) {
	var code [1]byte
	exited := make(chan error, 1)
	go func() {
		_, err := status.Read(code[:])
		exited <- err
	}()
	// If sending fails, the command has ended, or Close will end it.
	send := func(sig syscall.Signal) { _, _ = s.guest.ask(control.Request{Signal: sig}) }

	s.busy = true
	var cause error
	var overdue <-chan time.Time
	killed := false
	for done := ctx.Done(); ; {
		select {
		case err := <-exited:
			s.busy = err != nil
			if s.busy && cause == nil {
				cause = ErrEndedEarly
			}
			return int(code[0]), cause
		case sig := <-c.Signals:
			if cause != nil {
				sig = syscall.SIGKILL // it has been asked to end once already
			}
			send(sig.(syscall.Signal))
		case <-done:
			cause = context.Cause(ctx)
			done = nil // this case runs once
			overdue = time.After(gracePeriod)
			interrupt := Interrupt{syscall.SIGTERM}
			errors.As(cause, &interrupt)
			if c.KillAtOnce {
				interrupt.Signal = syscall.SIGKILL
			}
			send(interrupt.Signal)
		case <-overdue:
			if killed {
				return 128 + int(syscall.SIGKILL), cause
			}
			send(syscall.SIGKILL)
			killed = true
			overdue = time.After(gracePeriod)
		}
	}
}
