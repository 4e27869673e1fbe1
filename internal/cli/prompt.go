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

// maxTyped is the longest line that a terminal takes. It silently drops the rest of a longer one.
const maxTyped = 4095

// readHidden reads a value from stdin, without echo if that is a terminal.
func (in *invocation) readHidden(ctx context.Context, name string) (string, error) {
	fd := int(os.Stdin.Fd())
	stdin := bufio.NewReader(io.LimitReader(os.Stdin, 2*secrets.MaxValue))
	readAll := func() ([]byte, error) { return io.ReadAll(stdin) }
	saved, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil { // stdin is not a terminal
		return readUntilDone(ctx, readAll)
	}
	mode := *saved
	mode.Lflag &^= unix.ECHO
	if err := unix.IoctlSetTermios(fd, unix.TCSETS, &mode); err != nil {
		return "", err
	}
	defer unix.IoctlSetTermios(fd, unix.TCSETSF, saved) //nolint:errcheck // nothing more can be done
	fmt.Fprintf(in.err, "value of %s: ", name)
	defer fmt.Fprintln(in.err)
	line, err := readUntilDone(ctx, func() ([]byte, error) { return stdin.ReadBytes('\n') })
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}

	// Read the further lines of a pasted value too. They would otherwise go to the shell, and into its history.
	mode.Lflag &^= unix.ICANON
	mode.Cc[unix.VMIN], mode.Cc[unix.VTIME] = 0, 1 // a read ends after a tenth of a second without input
	if err := unix.IoctlSetTermios(fd, unix.TCSETS, &mode); err != nil {
		return "", err
	}
	rest, err := readAll()
	if len(line) > maxTyped {
		return "", fault.Input("the value of %s is too long for a terminal", name).Hint("laneward secret set %s < FILE", name)
	}
	return line + string(rest), err
}

// readUntilDone returns what read returns, or gives up when ctx ends.
func readUntilDone(ctx context.Context, read func() ([]byte, error)) (string, error) {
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
