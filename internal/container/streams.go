package container

import (
	"context"
	"io"
	"os"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/stall"
)

// Streams connect a command in a container to its caller.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal is set if Stdout is one.
	Terminal *sandbox.Terminal
	Signals  <-chan os.Signal
	// Started, if set, is called when Signals begin to reach the command.
	Started func()
}

// Command connects a command that is about to start.
func (s Streams) Command(argv []string) sandbox.Command {
	if s.Started != nil {
		s.Started()
	}
	return sandbox.Command{Argv: argv, Terminal: s.Terminal, Signals: s.Signals, Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr}
}

// Until returns streams whose writes stop blocking once ctx has ended, so that
// a lane can be stopped while nobody reads what it prints.
func (s Streams) Until(ctx context.Context) Streams {
	s.Stdout = stall.Writer(ctx, s.Stdout)
	if s.Stderr != nil {
		s.Stderr = stall.Writer(ctx, s.Stderr)
	}
	return s
}
