package cli

import (
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/sandbox"
)

// streams connects a command to our stdin and stderr, and sends its output to the given file.
func (in *invocation) streams(stdout *os.File) container.Streams {
	s := container.Streams{Stdin: os.Stdin, Stdout: stdout, Stderr: os.Stderr, Signals: in.signals.forCommand()}
	if stdout == os.Stdout {
		s.Stdout = in.stdout
	}
	if sameFile(stdout, os.Stderr) {
		s.Stderr = nil // one stream for both keeps their order
	}
	if inBackground(os.Stdin) {
		s.Stdin = nil // a background job that reads its terminal is suspended
	}
	if isTerminal(stdout) {
		s.Terminal = &sandbox.Terminal{File: stdout, Stdin: s.Stdin != nil && isTerminal(os.Stdin), Stderr: s.Stderr == nil}
	}
	return s
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// terminalWidth returns 0 if f is no terminal.
func terminalWidth(f *os.File) int {
	width, _, err := term.GetSize(int(f.Fd()))
	if err != nil {
		return 0
	}
	return width
}

func inBackground(terminal *os.File) bool {
	foreground, err := unix.IoctlGetUint32(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && int(foreground) != unix.Getpgrp()
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
