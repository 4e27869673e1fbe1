package sandbox

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/laneward/laneward/internal/guest/control"
)

// Terminal is the person's terminal. A command gets a terminal of its own that
// mirrors it, never the real one, on which it could fake keystrokes.
type Terminal struct {
	// File is the terminal that stdout is on.
	File *os.File
	// Stdin and Stderr say whether those are on it as well.
	Stdin, Stderr bool
}

// describe adds to start which streams are on the terminal, and its size.
func (t *Terminal) describe(start *control.Start) {
	for i, on := range []bool{t.Stdin, true, t.Stderr} {
		if on {
			start.Streams[i] = control.Terminal
		}
	}
	if size, err := t.size(); err == nil {
		start.Rows, start.Cols = size.Row, size.Col
	}
}

func (t *Terminal) size() (*unix.Winsize, error) {
	return unix.IoctlGetWinsize(int(t.File.Fd()), unix.TIOCGWINSZ)
}

// attach makes the person's terminal raw, so that every key reaches the command's,
// and gives the command's terminal each new size. detach undoes both.
func (t *Terminal) attach(master *os.File) (detach func(), err error) {
	raw, err := master.SyscallConn()
	if err != nil {
		return nil, err
	}
	var saved *term.State
	if t.Stdin {
		saved, err = term.MakeRaw(int(t.File.Fd()))
		if err != nil {
			return nil, err
		}
	}
	resized := make(chan os.Signal, 1)
	resized <- unix.SIGWINCH // in case it changed since describe
	signal.Notify(resized, unix.SIGWINCH)
	go func() {
		for range resized {
			if size, err := t.size(); err == nil {
				_ = raw.Control(func(fd uintptr) { _ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, size) }) // the command may have ended
			}
		}
	}()
	return func() {
		signal.Stop(resized)
		close(resized)
		if saved != nil {
			_ = term.Restore(int(t.File.Fd()), saved) // fails only after a hang-up
		}
	}, nil
}
