package containertest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/laneward/laneward/internal/sandbox"
)

// A fakeSandbox stands in for sandbox.Sandbox. Each address inside it is a port on the host's loopback.
type fakeSandbox struct {
	runtime *Runtime
	spec    sandbox.Spec
	// listeners has the host's address for each one inside.
	listeners          map[string]string
	ended, outOfMemory bool
}

func (s *fakeSandbox) Listen(_, address string) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err == nil {
		s.listeners[address] = listener.Addr().String()
	}
	return listener, err
}

func (s *fakeSandbox) SenseConnections(string) (func() bool, error) {
	return nil, errors.ErrUnsupported
}
func (s *fakeSandbox) SenseRefusals() (func() bool, error) { return nil, errors.ErrUnsupported }

func (s *fakeSandbox) ListenPacket(string) (net.PacketConn, error) {
	return net.ListenPacket("udp", "127.0.0.1:0")
}

func (s *fakeSandbox) Dial(port uint16) (net.Conn, error) {
	return nil, fmt.Errorf("nothing listens on port %d in a fake container", port)
}

func (s *fakeSandbox) Run(ctx context.Context, command sandbox.Command) (int, error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	s.runtime.mu.Lock()
	s.runtime.commands = append(s.runtime.commands, command.Argv)
	s.runtime.mu.Unlock()
	if command.Timeout > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeoutCause(ctx, command.Timeout, sandbox.ErrTimeout)
		defer cancel()
	}
	s.outOfMemory = false
	call := &Call{Context: ctx, Env: command.Env, Stdin: command.Stdin, Stdout: command.Stdout, Spec: s.spec, sandbox: s}
	code := call.Run(command.Argv...)
	if s.ended {
		return 0, sandbox.ErrEndedEarly
	}
	return code, context.Cause(ctx)
}

func (s *fakeSandbox) Idle() bool { return !s.ended }

func (s *fakeSandbox) OutOfMemory() bool { return s.outOfMemory }

func (s *fakeSandbox) End() error {
	s.runtime.mu.Lock()
	defer s.runtime.mu.Unlock()
	s.runtime.open--
	return nil
}

func (s *fakeSandbox) RemoveFiles() error { return os.RemoveAll(s.spec.Dir) }
