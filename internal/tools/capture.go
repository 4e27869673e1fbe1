package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
)

// A commandOutput is the exit code and output of a command.
type commandOutput struct {
	code   int
	stdout *job.Head
	stderr string
}

// capture runs a command in the tool container, and keeps up to limit bytes of its stdout.
func (h *Host) capture(ctx context.Context, c Command, limit int) (commandOutput, error) {
	for _, arg := range c.Argv {
		if strings.ContainsRune(arg, 0) { // it would split one argument into two
			return commandOutput{}, errors.New("an argument cannot hold a NUL character")
		}
	}
	stdout, stderr := &job.Head{Limit: limit}, new(job.Tail)
	c.Stdout, c.Stderr = stdout, stderr
	code, err := h.Run(ctx, c)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("%s was stopped after %s", c.Argv[0], c.Timeout)
	}
	if err != nil {
		return commandOutput{}, err // do not read the buffers: they may still be written to
	}
	return commandOutput{code, stdout, stderr.String()}, nil
}
