package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// maxOutput is the most bytes of a command's output that are kept.
const maxOutput = 10_000_000

const cutNotice = "\n[The output was cut at 10 MB.]"

var errOutputTooLong = errors.New("the output is past its limit")

// A headBuffer keeps the first maxOutput bytes written to it. After that Write fails,
// so that the writer stops.
type headBuffer struct {
	data []byte
	cut  bool
}

func (h *headBuffer) Write(p []byte) (int, error) {
	n := min(len(p), maxOutput-len(h.data))
	h.data = append(h.data, p[:n]...)
	if n < len(p) {
		h.cut = true
		return n, errOutputTooLong
	}
	return n, nil
}

func (h *headBuffer) String() string {
	if h.cut {
		return string(h.data) + cutNotice
	}
	return string(h.data)
}

// A tailBuffer keeps the last 64 KiB written to it.
type tailBuffer struct{ data []byte }

func (t *tailBuffer) Write(p []byte) (int, error) {
	const keep = 64 << 10
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-keep):]
	return len(p), nil
}

// A commandOutput is the exit code and output of a command.
type commandOutput struct {
	code   int
	stdout *headBuffer
	stderr string
}

// capture runs a command in the tool container for at most limit.
func (h *Host) capture(ctx context.Context, argv []string, stdin io.Reader, limit time.Duration) (commandOutput, error) {
	for _, arg := range argv {
		if strings.ContainsRune(arg, 0) { // it would split one argument into two
			return commandOutput{}, errors.New("an argument cannot hold a NUL character")
		}
	}
	stdout, stderr := new(headBuffer), new(tailBuffer)
	code, err := h.Run(ctx, Command{Argv: argv, Stdin: stdin, Stdout: stdout, Stderr: stderr, Timeout: limit})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("%s was stopped after %s", argv[0], limit)
	}
	if err != nil {
		return commandOutput{}, err // do not read the buffers: they may still be written to
	}
	return commandOutput{code, stdout, string(stderr.data)}, nil
}
