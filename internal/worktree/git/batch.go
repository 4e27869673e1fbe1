package git

import (
	"bufio"
	"context"
	"io"
	"os/exec"
)

// A Batch is a running git command that answers requests one after another.
type Batch struct {
	Stdin  io.WriteCloser
	Stdout *bufio.Reader

	cmd *exec.Cmd
}

// Start starts a command that reads requests from standard input. Close it after
// use.
func (g Client) Start(ctx context.Context, args ...string) (*Batch, error) {
	cmd := g.Command(ctx, args...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Batch{Stdin: stdin, Stdout: bufio.NewReader(stdout), cmd: cmd}, nil
}

// Close waits for git to exit. It returns no error, because the caller sees any
// failure as a failed read from Stdout.
func (b *Batch) Close() {
	b.Stdin.Close()
	_, _ = io.Copy(io.Discard, b.Stdout)
	_ = b.cmd.Wait()
}
