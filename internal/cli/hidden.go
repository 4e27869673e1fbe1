package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// maxTyped is where a terminal cuts a line short, without a word.
const maxTyped = 4095

// readHidden reads a value from stdin, without echo if that is a terminal.
func (in *invocation) readHidden(ctx context.Context, name string) (string, error) {
	fd, stdin := int(os.Stdin.Fd()), bufio.NewReader(io.LimitReader(os.Stdin, 2*secrets.MaxValue))
	readAll := func() ([]byte, error) { return io.ReadAll(stdin) }
	saved, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return interruptibly(ctx, readAll)
	}
	mode := *saved
	mode.Lflag &^= unix.ECHO
	if err := unix.IoctlSetTermios(fd, unix.TCSETS, &mode); err != nil {
		return "", err
	}
	defer unix.IoctlSetTermios(fd, unix.TCSETSF, saved) //nolint:errcheck // nothing more can be done
	fmt.Fprintf(in.err, "value of %s: ", name)
	defer fmt.Fprintln(in.err)
	line, err := interruptibly(ctx, func() ([]byte, error) { return stdin.ReadBytes('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}

	// The rest of a paste would otherwise go to the shell, and into its history.
	mode.Lflag &^= unix.ICANON
	mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 0, 1 // it ends with a tenth of a second of silence
	if err := unix.IoctlSetTermios(fd, unix.TCSETS, &mode); err != nil {
		return "", err
	}
	rest, err := readAll()
	if len(line) > maxTyped {
		return "", fault.Input("the value of %s is too long for a terminal", name).Hint("laneward secret set %s < FILE", name)
	}
	return line + string(rest), err
}

// interruptibly gives up on read when ctx ends.
func interruptibly(ctx context.Context, read func() ([]byte, error)) (string, error) {
	var value []byte
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		return string(value), err
	}
}
